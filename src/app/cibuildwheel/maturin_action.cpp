#include "app/cibuildwheel/maturin_action.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "app/cibuildwheel/shell.h"
#include "app/cibuildwheel/workflows/expression.h"
#include "core/base/text.h"
#include "steps/image/image_plan.h"

namespace ww::cibuildwheel {
namespace {

// maturin's command line, with the action's inputs.
struct MaturinArguments {
  std::string target;
  std::string level;  // "2014", "2_28", "musllinux_1_2", "auto" or "off"
  std::string manifest;
  std::vector<std::string> interpreters;
  bool finds_interpreters = false;
  bool is_optimised = false;
  bool is_profile_guided = false;
  std::vector<std::string> others;  // which the backend takes too

  explicit MaturinArguments(const BuildCall& call)
      : target(value_or(call.inputs, "target")), level(value_or(call.inputs, "manylinux")) {
    const std::vector<std::string> words = plain_words(value_or(call.inputs, "args"));
    for (std::size_t index = 0; index < words.size(); ++index) {
      if (words[index] != "--") {
        take(words, index);
        continue;
      }
      others.insert(others.end(), words.begin() + static_cast<std::ptrdiff_t>(index), words.end());
      break;
    }
    RE2::Replace(&level, "^manylinux_?", "");
  }

 private:
  // Moves `index` on past the option's values.
  void take(const std::vector<std::string>& words, std::size_t& index) {
    std::string option = words[index];
    std::string attached;
    const bool has_value = RE2::FullMatch(words[index], "(--[^=]+)=(.*)", &option, &attached) ||
                           RE2::FullMatch(words[index], "(-[iom])=?(.+)", &option, &attached);
    const auto value = [&] { return has_value || index + 1 == words.size() ? attached : words[++index]; };
    const auto values = [&] {
      std::vector<std::string> all = plain_words(attached);
      while (!has_value && index + 1 < words.size() && !words[index + 1].starts_with('-'))
        append(all, plain_words(words[++index]));
      return all;
    };
    is_optimised = is_optimised || RE2::FullMatch(option, "-r|--release|--profile");
    if (option == "-i" || option == "--interpreter") {
      append(interpreters, values());
    } else if (option == "-f" || option == "--find-interpreter") {
      finds_interpreters = true;
    } else if (option == "--pgo") {
      is_profile_guided = true;
    } else if (option == "--target") {
      target = value();
    } else if (option == "-m" || option == "--manifest-path") {
      manifest = value();
    } else if (option == "--manylinux" || option == "--compatibility") {
      for (const std::string& each : values()) level = each == "pypi" ? level : each;
    } else if (RE2::FullMatch(
                   option, "-o|--(out|target-dir|auditwheel|repository|repository-url|username|password)")) {
      value();
    } else if (!RE2::FullMatch(
                   option,
                   "-r|-v+|--(release|zig|sdist|no-sdist|skip-auditwheel|skip-existing|non-interactive)")) {
      others.push_back(words[index]);
    }
  }
};

std::string architecture_of_target(const std::string& target) {
  static const std::map<std::string, std::string> names{
      {"x64", "x86_64"},          {"x86", "i686"},        {"armv7", "armv7l"},     {"arm", "armv6l"},
      {"powerpc64le", "ppc64le"}, {"powerpc64", "ppc64"}, {"riscv64gc", "riscv64"}};
  const std::string start = target.substr(0, target.find('-'));
  return value_or(names, start, start);
}

// "cp312", "cp314t", "pp311" or "gp312" for such names as "3.12", "python3.14t" and "pypy-3.11".
std::string tag_of_interpreter(const std::string& name) {
  std::string kind;
  std::string version;
  if (RE2::FullMatch(name, R"(/opt/python/([cp]p3\d+)-\w*?(t?)/bin/\w+)", &kind, &version))
    return kind + version;
  if (!RE2::FullMatch(base_name(name), R"((python|pypy|graalpy|)-?3\.(\d+t?)(?:\.\d+|-dev)?)", &kind,
                      &version))
    return {};
  return (kind == "pypy" ? "pp3" : kind == "graalpy" ? "gp3" : "cp3") + version;
}

std::vector<std::string> tags_of(const MaturinArguments& arguments) {
  std::vector<std::string> tags = transformed(arguments.interpreters, tag_of_interpreter);
  if (!tags.empty()) return tags;
  if (arguments.finds_interpreters)
    return {"cp39", "cp310", "cp311", "cp312", "cp313", "cp314", "cp314t", "cp315", "cp315t", "pp311"};
  // With no interpreter it makes one wheel for the stable ABI, which serves all of these.
  return {"cp39", "cp310", "cp311", "cp312", "cp313", "cp314", "cp315"};
}

// The official image that has the same C library as the action's container, or the nearest.
std::string image_of(const BuildCall& call, const MaturinArguments& arguments,
                     const std::string& architecture, bool is_musl, Job& job) {
  std::string container = value_or(call.inputs, "container");
  if (contains_any(container, {"/", ":"}) &&
      !contains_any(container, {"rust-cross/", "messense/", "/maturin"}))
    return container;
  std::string level = arguments.level;
  RE2::PartialMatch(container, R"((2_\d+|2014))", &level);
  std::string wanted =
      is_musl ? level : "manylinux" + std::string(level.starts_with("2_") ? "_" : "") + level;
  if (level == "auto" || level == "2_17" || (level.empty() && architecture != call.architecture))
    wanted = "manylinux2014";
  const bool is_exact = RE2::FullMatch(wanted, "musllinux_1_2|manylinux(2014|_2_28|_2_34)");
  std::string image = is_exact                                                ? wanted
                      : level == "2010" || level == "2_12" || level == "2_24" ? "manylinux2014"
                                                                              : "manylinux_2_28";
  if (architecture == "armv7l") image = "manylinux_2_31";
  if (architecture == "riscv64") image = "manylinux_2_39";
  if (is_musl) image = "musllinux_1_2";
  if (image != wanted && packaging::Platform::parse(wanted) && is_musl == wanted.starts_with("musl"))
    job.warnings.push_back(fmt::format("{} builds {} for {}, and the nearest image is {}", job.file,
                                       architecture, wanted, image));
  return image;
}

// Those that the action passes into its container, as cibuildwheel's `environment`.
std::string environment_of(const BuildCall& call, Job& job) {
  static const RE2 passed(
      "(CARGO_|CC|CFLAGS|CMAKE_|CPPFLAGS|CXX|JEMALLOC_|LDFLAGS|LD_|MATURIN_|PYO3_|RUST|TARGET_).*");
  static const RE2 changes_no_wheel(
      "CARGO_(HOME|INCREMENTAL|TERM_.*|TARGET_DIR)|RUSTC_WRAPPER|RUST_(BACKTRACE|LOG|TOOLCHAIN|VERSION|HOST)|"
      ".*(TOKEN|PASSWORD|USERNAME)|CI");
  Environment variables = call.variables;
  std::erase_if(variables, [](const auto& each) { return !RE2::FullMatch(each.first, passed); });
  const std::vector<std::string> options = plain_words(value_or(call.inputs, "docker-options"));
  for (std::size_t index = 0; index < options.size(); ++index) {
    std::string variable;
    if (!RE2::FullMatch(options[index], "(?:-e|--env)=?(.*)", &variable)) continue;
    if (variable.empty() && index + 1 < options.size()) variable = options[++index];
    if (const auto parts = split_once(variable, "=")) variables[std::string(parts->first)] = parts->second;
    if (call.variables.contains(variable)) variables[variable] = call.variables.at(variable);
  }
  const std::string toolchain = value_or(call.inputs, "rust-toolchain");
  if (toolchain.starts_with("nightly") || toolchain.starts_with("beta")) {
    // pip would take the Rust that is at hand too, and code that needs another does not compile.
    job.warnings.push_back(fmt::format("{} builds with Rust's {}, and these wheels with the stable release",
                                       job.file, toolchain));
  } else if (!toolchain.empty()) {
    variables["RUSTUP_TOOLCHAIN"] = toolchain;
  }
  std::vector<std::string> assignments;
  for (const auto& [name, value] : variables) {
    if (!RE2::FullMatch(name, changes_no_wheel) && !trim(value).empty())
      assignments.push_back(name + '=' + shell_quote(value));
  }
  return join(assignments, " ");
}

}  // namespace

bool is_optimised(const BuildCall& call, const Metadata& metadata) {
  return MaturinArguments(call).is_optimised || value_or(call.inputs, "command") == "publish" ||
         is_unknown(value_or(call.inputs, "args")) ||
         static_cast<bool>(metadata.pyproject["tool"]["maturin"]["profile"]);
}

bool builds_for_linux(const BuildCall& call) {
  const MaturinArguments arguments(call);
  const std::string command = value_or(call.inputs, "command");
  const bool is_for_linux = !contains(arguments.target, "-") || is_unknown(arguments.target) ||
                            RE2::PartialMatch(arguments.target, "linux-(gnu|musl)");
  // Such a wheel is only run for its profile, and the next one is the release.
  if (contains(value_or(call.variables, "RUSTFLAGS"), "profile-generate")) return false;
  return is_for_linux && (command == "publish" || command.empty() || command == "build");
}

fs::path manifest_of(const BuildCall& call) {
  const std::string named = MaturinArguments(call).manifest;
  return named.empty() ? "Cargo.toml" : named;
}

void read_maturin_action(const BuildCall& call, const Metadata& metadata, const fs::path& project,
                         const std::string& manifests, Job& job) {
  MaturinArguments arguments(call);
  const std::string architecture =
      arguments.target.empty() ? call.architecture : architecture_of_target(arguments.target);
  const bool is_musl = contains(arguments.target, "musl") || arguments.level.starts_with("musllinux");
  const std::string family = is_musl ? "musllinux" : "manylinux";
  const std::vector<std::string> tags = tags_of(arguments);
  job.is_maturin_action = true;
  job.builds = transformed(
      tags, [&](const std::string& tag) { return fmt::format("{}-{}_{}", tag, family, architecture); });
  const bool has_one_wheel =
      contains(manifests + value_or(call.inputs, "args"), "abi3") || !contains(manifests, "pyo3");
  if (arguments.interpreters.empty() && !arguments.finds_interpreters && !has_one_wheel)
    job.unknown_builds = "it builds for whichever Python its runner has";
  if (contains(tags, ""))
    job.unknown_builds =
        fmt::format("it builds for the interpreters `{}`", join(arguments.interpreters, " "));
  for (const std::string& each : {architecture, arguments.target, arguments.level}) {
    if (is_unknown(each)) job.unknown_builds = fmt::format("it builds for `{}`", each);
  }
  if (!is_optimised(call, metadata))
    job.unknown_builds = "it builds without `--release`, which may be only a test";

  std::erase_if(job.variables, [](const auto& each) { return each.first.starts_with("CIBW_"); });
  if (job.unknown_builds.empty())
    job.variables[to_upper(fmt::format("CIBW_{}_{}_IMAGE", family, architecture))] =
        image_of(call, arguments, architecture, is_musl, job);
  const fs::path manifest = fs::path(arguments.manifest).lexically_relative(project);
  if (!arguments.manifest.empty() && manifest != "Cargo.toml")
    arguments.others.insert(arguments.others.begin(), {"--manifest-path", manifest});
  if (!arguments.others.empty()) {
    const bool is_backend = metadata.pyproject["build-system"]["build-backend"].text == "maturin";
    const std::string words = join(transformed(arguments.others, shell_quote), " ");
    job.variables["CIBW_CONFIG_SETTINGS"] =
        "build-args=" + shell_quote(words) + (is_backend ? "" : " ${{ for a backend that is not maturin }}");
  }
  // The profile comes from runs on the runner, and decides only how fast the code is.
  BuildCall plain = call;
  if (call.variables.contains("RUSTFLAGS") &&
      RE2::GlobalReplace(&plain.variables["RUSTFLAGS"], R"(-C ?profile-use=(\$\{\{.*?\}\}|\S)+)", "") > 0)
    arguments.is_profile_guided = true;
  if (arguments.is_profile_guided)
    job.warnings.push_back(job.file +
                           " optimises its wheels with a profile, and these are built without one");
  std::string environment = environment_of(plain, job);
  std::vector<std::string> before;
  // Where conda-forge has no Rust, it comes as it does in the action.
  if (!image::takes_packages(
          {.libc = is_musl ? packaging::Libc::musl : packaging::Libc::glibc, .architecture = architecture}) &&
      job.unknown_builds.empty()) {
    before.emplace_back(
        "{ command -v cargo || curl -sSf https://sh.rustup.rs | sh -s -- -y --profile minimal; }");
    environment += " PATH=$PATH:$HOME/.cargo/bin";
  }
  if (const std::string script(trim(value_or(call.inputs, "before-script-linux"))); !script.empty()) {
    // The action runs maturin in the script's own shell.
    const bool exports = RE2::PartialMatch(script, R"((?m)(^|[\s;])(export|source) )");
    before.push_back("bash -euo pipefail -c " + shell_quote(script) +
                     (exports ? " ${{ what it exports }}" : ""));
  }
  job.variables["CIBW_ENVIRONMENT"] = environment;
  job.variables["CIBW_BEFORE_ALL"] = join(before, " && ");
}

}  // namespace ww::cibuildwheel
