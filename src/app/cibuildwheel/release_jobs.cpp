#include "app/cibuildwheel/release_jobs.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "app/cibuildwheel/maturin_action.h"
#include "app/cibuildwheel/selection.h"
#include "app/cibuildwheel/workflows/expression.h"
#include "app/cibuildwheel/workflows/release_calls.h"
#include "core/base/host.h"
#include "core/base/text.h"
#include "formats/packaging/version.h"
#include "net/git/checkout.h"

namespace ww::cibuildwheel {
namespace {

bool chooses_builds(const std::string& variable) {
  return RE2::FullMatch(variable, "CIBW_(BUILD|SKIP|ARCHS|ARCHS_LINUX|PLATFORM)");
}

// The newest that the specifiers allow.
Release release_of(const std::string& specifiers) {
  unsigned major = 0;
  unsigned minor = 0;
  if (RE2::FullMatch(specifiers, R"(==(\d)\.(\d\d?)(?:\..*)?)", &major, &minor))
    return std::min((100 * major) + minor, newest_release);
  for (const Release last : {newest_release, 304U, 223U, 112U}) {
    for (Release each = last; each >= last / 100 * 100; --each) {
      const auto is_allowed = [&](unsigned patch) {
        return packaging::satisfies({.release = {each / 100, each % 100, patch}}, specifiers);
      };
      if (is_allowed(0) || is_allowed(99)) return each;
    }
  }
  return newest_release;
}

// cibuildwheel's command line. The package's folder has the empty name.
std::multimap<std::string, std::string> options_of(const std::vector<std::string>& arguments) {
  std::multimap<std::string, std::string> options;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string& word = arguments[index];
    const bool takes_value = RE2::FullMatch(word, "--(platform|archs?|only|config-file|output-dir|enable)");
    if (const auto parts = word.starts_with("--") ? split_once(word, "=") : std::nullopt) {
      options.emplace(parts->first, parts->second);
    } else if (takes_value && index + 1 < arguments.size()) {
      options.emplace(word, arguments[++index]);
    } else {
      options.emplace(word.starts_with('-') ? word : "", word);
    }
  }
  return options;
}

// A path from the top of the repository.
fs::path path_in_call(const BuildCall& call, std::string written) {
  const bool is_from_top =
      RE2::Replace(&written, R"(^\$\{\{\s*(github\.workspace|\$GITHUB_WORKSPACE)\s*\}\})", ".");
  return is_from_top ? fs::path(written) : call.folder / written;
}

class JobReader {
 public:
  JobReader(const Files& files, const Metadata& metadata, const Environment& host)
      : files_(files), metadata_(metadata), host_(host), top_(top_of(files)) {}

  Repository repository(bool takes_guesses) const {
    return {.read = [this](const std::string& path) { return top_.read_in_source(path); },
            .workflows = top_.list(".github/workflows"),
            .is_wanted =
                [this, takes_guesses](const BuildCall& call) {
                  return is_wanted(call) && (takes_guesses || !is_guess(call));
                },
            .list_builds = [this](const BuildCall& call) { return list_builds(call); }};
  }

  Job job_of(const BuildCall& call) const {
    Job job{.file = call.file,
            .name = call.job,
            .release = release_of(is_unknown(call.version) ? "" : call.version),
            .takes_any_release = call.version.empty(),
            .architecture = call.architecture,
            .variables = call.variables,
            .narrowed_to = call.narrowed_to};
    const fs::path folder = top_.source() / call.folder;
    if (files_.is_folder() && fs::is_directory(folder)) job.folder = folder;
    if (call.tool == BuildCall::Tool::maturin_action) {
      std::string manifests = files_.read("pyproject.toml").value_or("");
      for (const fs::path& path : {call.folder / manifest_of(call), fs::path("Cargo.toml")})
        manifests += top_.read_in_source(path).value_or("") + files_.read("Cargo.toml").value_or("");
      read_maturin_action(call, metadata_, fs::proximate(files_.project(), folder), manifests, job);
      job.folder = files_.is_folder() ? top_.source() : "";
    } else if (call.tool == BuildCall::Tool::hidden) {
      job.unknown_builds = fmt::format("it builds through `{}`", call.arguments.front());
    } else {
      read_arguments(call, job);
    }
    if (is_unknown(call.version))
      job.warnings.push_back(fmt::format(
          "{} names a commit of cibuildwheel but no version, so the newest one's rules apply", job.file));
    std::vector<std::string> changes = call.changes;
    std::erase_if(changes, [&](const std::string& each) {
      return job.config_file.text && contains(each, job.config_file.path.filename().native());
    });
    if (!changes.empty()) {
      job.warnings.push_back(fmt::format(
          "{} first runs `{}`, which wheelworks does not: if the wheel needs that, run it yourself", job.file,
          list_some(changes, 3)));
    }
    for (const std::string& doubt : call.doubts) job.warnings.push_back(job.file + ' ' + doubt);
    add_host_variables(job);
    set_unknown_aside(call, job);
    return job;
  }

 private:
  static Files top_of(const Files& files) {
    const std::optional<fs::path> top =
        files.is_folder() ? git::top_of_checkout_tracking(files.project()) : std::nullopt;
    return top ? files.seen_from(*top) : files;
  }

  // A folder that is not in the repository, or an sdist, is one that the job has made of this project.
  bool is_this_project(const fs::path& folder) const {
    const auto holds = [&](const char* name) { return top_.has_in_source(folder / name); };
    return (!holds("pyproject.toml") && !holds("setup.py")) ||
           (folder / "." / "").lexically_normal() == (fs::path(top_.subdir()) / "." / "").lexically_normal();
  }

  bool is_guess(const BuildCall& call) const {
    return call.is_guess || (call.tool == BuildCall::Tool::maturin_action && !is_optimised(call, metadata_));
  }

  bool is_wanted(const BuildCall& call) const {
    if (call.tool == BuildCall::Tool::maturin_action) {
      const bool has_own_project = top_.has_in_source(call.folder / "pyproject.toml");
      const fs::path beside_manifest = call.folder / manifest_of(call).parent_path();
      return builds_for_linux(call) &&
             is_this_project(has_own_project && !top_.has_in_source(beside_manifest / "pyproject.toml")
                                 ? call.folder
                                 : beside_manifest);
    }
    std::string platform = value_or(call.variables, "CIBW_PLATFORM");
    std::string package = ".";
    for (const auto& [name, value] :
         call.tool == BuildCall::Tool::hidden ? decltype(options_of({})){} : options_of(call.arguments)) {
      if (name == "--platform") platform = value;
      if (name == "--only" && !is_unknown(value)) platform = contains(value, "linux_") ? "linux" : "other";
      if (name.empty() && !is_unknown(value)) package = value;
      if (RE2::FullMatch(name, "-h|--(help|version|clean-cache)")) return false;
    }
    return (platform.empty() || platform == "auto" || platform == "linux" || is_unknown(platform)) &&
           is_this_project(path_in_call(call, package));
  }

  void read_arguments(const BuildCall& call, Job& job) const {
    for (const auto& [name, value] : options_of(call.arguments)) {
      if (name == "--archs" || name == "--arch") job.variables["CIBW_ARCHS_LINUX"] = value;
      if (name == "--enable") job.variables["CIBW_ENABLE"] += ' ' + value;
      if (name == "--prerelease-pythons") job.variables["CIBW_PRERELEASE_PYTHONS"] = "1";
      if (name == "--only") job.builds = {value};
      if ((name == "--only" || name.empty()) && value.starts_with("${{") &&
          !contains_any(value, {"/", "dist", "workspace", "package"}))
        job.unknown_builds = fmt::format("it gives cibuildwheel `{}`", value);
      if (name == "--only" && is_unknown(value))
        job.unknown_builds = fmt::format("it builds only `{}`", value);
      if (name != "--config-file" || value.empty()) continue;
      const fs::path path = path_in_call(call, replace_all(value, "${{ $PWD }}/", "")).lexically_normal();
      if (const std::string* written = find_value(call.files, path)) {
        job.config_file = {.path = path, .text = *written};
      } else if (contains(value, "{package}") || top_.has_in_source(path)) {
        job.config_file.path = contains(value, "{package}") ? fs::path(value)
                               : files_.is_folder()         ? top_.source() / path
                                                            : path;
      } else {
        job.unknown["--config-file"] = value;
      }
    }
  }

  void add_host_variables(Job& job) const {
    for (const auto& [name, value] : host_) {
      if (chooses_builds(name)) continue;
      if (name.starts_with("CIBW_")) job.variables.erase(name + "_LINUX");
      const std::string* own = find_value(job.variables, name);
      if (own == nullptr || name.starts_with("CIBW_") || is_unknown(*own)) job.variables[name] = value;
    }
    std::erase_if(job.variables, [](const auto& each) {
      return RE2::FullMatch(each.first, "CIBW_.*_(ANDROID|IOS|MACOS|PYODIDE|WINDOWS)");
    });
  }

  void set_unknown_aside(const BuildCall& call, Job& job) const {
    static const RE2 selects_builds(
        "CIBW_(BUILD|SKIP|ARCHS|ENABLE|PROJECT_REQUIRES_PYTHON|FREE_THREADED_SUPPORT|PRERELEASE_PYTHONS|M.*_"
        "IMAGE)(_LINUX)?");
    static const RE2 is_for_tests("CIBW_(TEST_.*|BEFORE_TEST.*)");
    // An image with no registry in its name is one that the job has built.
    static const RE2 is_local_image(R"([^/]*:.*)");
    Environment known;
    bool has_unknown_test = false;
    for (const auto& [name, value] : job.variables) {
      const bool is_hosts = host_.contains(name) && host_.at(name) == value;
      const bool is_image = name.starts_with("CIBW_") && name.ends_with("_IMAGE");
      if (is_hosts || !(is_unknown(value) || (is_image && RE2::FullMatch(value, is_local_image)))) {
        known[name] = value;
      } else if (name.starts_with("CIBW_") && !value_or(job.variables, name + "_LINUX").empty()) {
        continue;
      } else if (RE2::FullMatch(name, selects_builds)) {
        if (!job.builds || is_image)
          job.unknown_builds = fmt::format("it sets {} to `{}`", name, trim(value));
        if (is_image)
          job.warnings.push_back(
              fmt::format("the image that {} makes or chooses while it runs is not used", job.file));
      } else if (RE2::FullMatch(name, is_for_tests)) {
        job.warnings.push_back(
            fmt::format("only a run of {} knows {}, so its tests are not run", job.file, name));
        has_unknown_test = true;
      } else {
        job.unknown[name] = trim(value);
      }
    }
    job.variables = std::move(known);
    if (has_unknown_test) job.variables["CIBW_TEST_COMMAND_LINUX"] = "";
    const std::string architectures =
        value_or(job.variables, "CIBW_ARCHS_LINUX") + ' ' + value_or(job.variables, "CIBW_ARCHS");
    const bool needs_machine = trim(architectures).empty() || contains_any(architectures, {"auto", "native"});
    if (is_unknown(call.architecture) && needs_machine && !job.builds && job.unknown_builds.empty())
      job.unknown_builds = "its runner is chosen while it runs";
  }

  std::optional<std::vector<std::string>> list_builds(const BuildCall& call) const {
    Job job = job_of(call);
    if (!job.unknown_builds.empty() || job.unknown.contains("--config-file")) return std::nullopt;
    Notes unheeded({recipe::guard_names().begin(), recipe::guard_names().end()});
    const ProjectSettings settings(files_, metadata_.pyproject, job.config_file, job.variables, unheeded);
    return selected_builds({std::move(job), settings}, metadata_.requires_python, {}, unheeded);
  }

  const Files& files_;
  const Metadata& metadata_;
  const Environment& host_;
  Files top_;  // the same project, as a part of its whole repository
};

}  // namespace

std::vector<Job> find_release_jobs(const Files& files, const Metadata& metadata, const Environment& host,
                                   Notes& notes) {
  const JobReader reader(files, metadata, host);
  std::vector<BuildCall> calls = find_release_calls(reader.repository(false), notes);
  if (calls.empty()) {
    calls = find_release_calls(reader.repository(true), notes);
    std::erase_if(calls, [](const BuildCall& each) { return !each.is_uploaded; });
  }
  return transformed(calls, [&](const BuildCall& call) { return reader.job_of(call); });
}

Job without_its_selection(Job job, const Environment& host) {
  std::erase_if(job.variables, [](const auto& each) { return chooses_builds(each.first); });
  for (const auto& [name, value] : host) {
    if (chooses_builds(name)) job.variables[name] = value;
  }
  job.builds.reset();
  job.narrowed_to.clear();
  job.unknown_builds.clear();
  job.architecture = host_architecture();
  return job;
}

void check_unknown_settings(const Job& job, Notes& notes) {
  static const RE2 changes_wheel(
      "--config-file|CIBW_(ENVIRONMENT|ENVIRONMENT_PASS|BEFORE_ALL|BEFORE_BUILD|CONFIG_SETTINGS|BUILD_"
      "FRONTEND|"
      "REPAIR_WHEEL_COMMAND|INHERIT)(_LINUX)?");
  for (const auto& [name, value] : job.unknown) {
    if (!RE2::FullMatch(name, changes_wheel)) continue;
    const std::string cure = name.starts_with("CIBW_") ? fmt::format("set {} yourself, or ", name) : "";
    notes.guard("ignored-setting",
                fmt::format("{} could change the wheel, and only a run of {} knows it: {}", name,
                            job.origin(), value),
                cure + without_workflows);
  }
  for (const std::string& warning : job.warnings) notes.warn(warning);
}

}  // namespace ww::cibuildwheel
