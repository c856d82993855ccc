#include "app/cli/request.h"

#include <fmt/core.h>

#include "app/cli/options.h"
#include "core/base/host.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "formats/packaging/platform.h"
#include "formats/packaging/version.h"
#include "formats/yaml/reader.h"
#include "net/http/url.h"

namespace ww::cli {
namespace {

constexpr Seconds shortest_timeout(1e-9);
constexpr std::uint64_t usual_cache_limit = std::uint64_t{30} << 30U;

fs::path chosen_or_xdg(const std::optional<std::string>& chosen, const std::string& variable,
                       const char* in_home) {
  if (chosen && !chosen->empty()) return fs::absolute(*chosen).lexically_normal();
  // The XDG specification says to ignore a relative path.
  const fs::path base = host_variable(variable).value_or("");
  return fs::absolute(base.is_absolute() ? base : home_folder() / in_home) / "wheelworks";
}

[[noreturn]] void refuse(const std::string& option, const std::string& value, const std::string& wanted) {
  throw Error(Fault::input, fmt::format("{} takes {}, not '{}'", option, wanted, value));
}

// WHEELWORKS_MIRRORS can hold several names, separated by colons.
std::vector<std::string> mirror_names(const Arguments& arguments) {
  std::vector<std::string> names;
  for (const std::string& value : arguments.values("--mirrors")) {
    std::error_code ignored;
    for (std::string& name : fs::exists(value, ignored) ? std::vector{value} : split(value, ':')) {
      if (!name.empty()) names.push_back(std::move(name));
    }
  }
  return names;
}

cluster::PerArchitecture per_architecture(const Arguments& arguments, const std::string& option) {
  cluster::PerArchitecture setting;
  for (const std::string& text : arguments.values(option)) {
    const auto [architecture, value] = split_once(text, "=").value_or(std::pair("", std::string_view(text)));
    if (!architecture.empty() && !contains(packaging::architectures, architecture)) {
      throw Error(Fault::input, fmt::format("{} {}: '{}' is not an architecture", option, text, architecture),
                  "write one of " + join(packaging::architectures, ", "));
    }
    setting.values[std::string(architecture)] = value;
  }
  return setting;
}

cluster::NodeCommand node_command(const Arguments& arguments) {
  cluster::NodeCommand command{.program = per_architecture(arguments, "--cluster-program"),
                               .arguments = {"job", "--remote-cache-write"}};
  command.program.values.try_emplace("", fs::read_symlink("/proc/self/exe"));
  for (const std::string option : {"--engine", "--engine-option", "--remote-cache-timeout"}) {
    for (const std::string& value : arguments.values(option))
      command.arguments.push_back(fmt::format("{}={}", option, value));
  }
  for (const std::string option : {"--cluster-cache", "--ca-file"}) {
    for (const std::string& path : arguments.values(option))
      command.arguments.push_back(fmt::format("{}={}", option, fs::absolute(path).native()));
  }
  return command;
}

std::vector<std::string> existing_files(const Arguments& arguments, const std::string& option) {
  for (const std::string& path : arguments.values(option)) {
    std::error_code absent;
    if (!fs::is_regular_file(path, absent)) refuse(option, path, "a file that exists");
  }
  return arguments.values(option);
}

recipe::LoadOptions load_options(const Arguments& arguments) {
  recipe::LoadOptions options{
      .date = arguments.value("--date").value_or(format_utc(std::time(nullptr), "%Y%m%d"))};
  if (options.date.size() != 8 || !parse_unsigned(options.date)) {
    throw Error(Fault::input, fmt::format("--date {}: not a date", options.date), "write it as YYYYMMDD");
  }
  for (const std::string& assignment : arguments.values("--set")) {
    const auto parts = split_once(assignment, "=");
    if (!parts)
      throw Error(Fault::input, fmt::format("--set {}: there is no '='", assignment),
                  "write --set NAME=VALUE");
    options.set[std::string(parts->first)] = parts->second;
  }
  options.allowed = allowed_guards(arguments);
  options.all_platforms = arguments.has("--all-platforms");
  options.architectures = chosen_architectures(arguments);
  options.from_source = arguments.value("--from-source").value_or("");
  if (const auto folder = arguments.value("--overrides")) options.overrides = fs::current_path() / *folder;
  for (const std::string& file : existing_files(arguments, "--constraints"))
    options.constraints.push_back(fs::absolute(file));
  return options;
}

std::vector<std::string> chosen_pythons(const Arguments& arguments) {
  std::vector<std::string> versions = arguments.items("--python");
  for (std::string& version : versions) {
    if (const auto python = packaging::Interpreter::of_tag(version)) version = python->version();
  }
  return versions;
}

std::optional<run::Cluster> cluster_from(const Arguments& arguments,
                                         const std::optional<remote::Address>& shared) {
  // Each job takes one srun and six descriptors here, of the 1024 that many hosts allow.
  constexpr std::uint64_t most_jobs = 128;
  if (!arguments.has("--cluster")) {
    for (const Option& option : cluster_options()) {
      if (arguments.has(option.name)) throw Error(Fault::input, option.name + " needs --cluster");
    }
    return std::nullopt;
  }
  if (!shared || !shared->writable) {
    throw Error(Fault::input, "--cluster passes inputs and outputs through a shared cache",
                "add --remote-cache, with a URL or a folder that the nodes reach, and --remote-cache-write");
  }
  if (arguments.has("--offline") && !shared->is_folder())
    throw Error(Fault::input, "with --offline, --cluster needs a folder as its --remote-cache");
  const std::uint64_t jobs = arguments.number("--cluster-jobs", 1, most_jobs).value_or(32);
  run::Cluster cluster{.slots = static_cast<unsigned>(jobs),
                       .slurm = {.partition = per_architecture(arguments, "--cluster-partition"),
                                 .account = per_architecture(arguments, "--cluster-account"),
                                 .options = arguments.values("--cluster-option"),
                                 .env = host_environment()},
                       .command = node_command(arguments)};
  // The address is no argument, since it may hold a password.
  cluster.slurm.env["WHEELWORKS_REMOTE_CACHE"] = shared->url_or_folder;
  return cluster;
}

}  // namespace

std::set<std::string> allowed_guards(const Arguments& arguments) {
  const std::vector<std::string> names = arguments.items_among("--allow", recipe::guard_names());
  return {names.begin(), names.end()};
}

std::vector<std::string> chosen_architectures(const Arguments& arguments) {
  return arguments.items_among("--arch", packaging::architectures);
}

fs::path cache_dir(const Arguments& arguments) {
  return chosen_or_xdg(arguments.value("--cache-dir"), "XDG_CACHE_HOME", ".cache");
}

fs::path state_dir(const Arguments& arguments) {
  return chosen_or_xdg(arguments.value("--state-dir"), "XDG_STATE_HOME", ".local/state");
}

fs::path report_dir(const Arguments& arguments) {
  const std::string chosen = arguments.value("--report-dir").value_or("");
  const fs::path folder = fs::absolute(chosen.empty() ? "wheelworks-report" : chosen).lexically_normal();
  return folder.has_filename() ? folder : folder.parent_path();
}

diagnose::Rules user_rules(const Arguments& arguments) {
  const std::string path = arguments.value("--rules").value_or("");
  return path.empty() ? diagnose::Rules{} : diagnose::load_rules(path);
}

std::shared_ptr<const catalog::Catalog> package_catalog(const Arguments& arguments) {
  std::vector<fs::path> files;
  for (const std::string& path : arguments.values("--system-packages")) {
    if (!path.empty()) files.emplace_back(path);
  }
  return std::make_shared<catalog::Catalog>(files);
}

sandbox::EngineChoice engine_choice(const Arguments& arguments) {
  return {.name = arguments.value("--engine").value_or("auto"),
          .options = arguments.values("--engine-option"),
          .ca_file = arguments.value("--ca-file").value_or("")};
}

fetch::FetcherSettings fetch_settings(const Arguments& arguments) {
  fetch::FetcherSettings settings{.mirrors = fetch::load_mirrors(mirror_names(arguments)),
                                  .offline = arguments.has("--offline")};
  if (const auto time = arguments.duration("--connect-timeout", shortest_timeout))
    settings.http.connect_timeout = *time;
  if (const auto time = arguments.duration("--stall-timeout", shortest_timeout))
    settings.http.idle_timeout = *time;
  if (const auto count = arguments.number("--download-retries", 0, 20))
    settings.retries = static_cast<int>(*count);
  if (const auto text = arguments.value("--ca-file")) {
    std::error_code ignored;
    if (!fs::is_regular_file(*text, ignored)) refuse("--ca-file", *text, "a file of PEM certificates");
    settings.http.ca_file = fs::absolute(*text);
  }
  if (const auto size = arguments.size("--unpack-limit")) settings.unpack_limits.bytes = *size;
  return settings;
}

std::optional<remote::Address> shared_cache_address(const Arguments& arguments) {
  constexpr std::string_view file_scheme = "file://";
  std::string place = arguments.value("--remote-cache").value_or("");
  if (place.starts_with(file_scheme)) place.erase(0, file_scheme.size());
  const bool writable = arguments.has("--remote-cache-write");
  if (place.empty() && writable && !arguments.has("--cluster"))
    throw Error(Fault::input, "--remote-cache-write needs --remote-cache");
  if (place.empty()) return std::nullopt;
  if (!contains(place, "://"))
    return remote::Address{.url_or_folder = fs::absolute(place), .writable = writable};

  const Seconds timeout =
      arguments.duration("--remote-cache-timeout", shortest_timeout).value_or(Seconds(10));
  http::ClientSettings settings{.connect_timeout = timeout,
                                .idle_timeout = timeout,
                                .ca_file = arguments.value("--ca-file").value_or("")};
  if (place.starts_with("s3://"))
    return remote::bucket_address({.url_or_folder = place, .writable = writable, .http = settings});
  const auto url = http::Url::parse(place);
  if (!url) refuse("--remote-cache", http::redact(place), "an http, https or s3 URL, or a folder");
  if (!url->password.empty() && contains(join(arguments.as_typed, " "), place)) {
    throw Error(Fault::input, "a password in --remote-cache would show in reports and to other users",
                "put the URL in WHEELWORKS_REMOTE_CACHE, or the login in ~/.netrc");
  }
  if (const auto token = host_variable("WHEELWORKS_REMOTE_CACHE_TOKEN"))
    settings.credentials[{.origin = url->origin()}]["authorization"] = fmt::format("Bearer {}", trim(*token));
  return remote::Address{.url_or_folder = place, .writable = writable, .http = settings};
}

run::Request request_from(const Arguments& arguments) {
  if (arguments.value("--group").value_or("").empty() &&
      (arguments.has("--supersede") || arguments.has("--group"))) {
    throw Error(Fault::input,
                arguments.has("--supersede") ? "--supersede needs a group" : "the group's name is empty",
                "name one, as in --group nightly");
  }
  for (const std::string& value : arguments.flag_values("--quiet")) {
    if (value != "changes") refuse("--quiet", value, "`changes` or nothing");
  }
  for (const std::string option : {"--out", "--report-dir", "--cache-dir", "--state-dir"}) {
    const std::string place = arguments.value(option).value_or("");
    if (contains(place, "://")) refuse(option, http::redact(place), "a folder of this machine");
  }
  const std::optional<remote::Address> shared = shared_cache_address(arguments);
  return {
      .as_typed = arguments.as_typed,
      .recipes = arguments.operands,
      .requirement_files = existing_files(arguments, "--requirements"),
      .config_file = arguments.value("--config-file").value_or(""),
      .allows_empty = arguments.has("--allow-empty") ||
                      yaml::parse_boolean(host_variable("CIBW_ALLOW_EMPTY").value_or("")) == true,
      .catalog = package_catalog(arguments),
      .load = load_options(arguments),
      .pythons = chosen_pythons(arguments),
      .architectures = chosen_architectures(arguments),
      .makes_sdist = arguments.has("--sdist"),
      .skips_tests = arguments.has("--no-test"),
      .skips_publishing = arguments.has("--no-publish"),
      .only = arguments.values("--only"),
      .rerun = arguments.values("--rerun"),
      .locks = {.path = arguments.value("--lock"),
                .frozen = arguments.has("--locked"),
                .follow_refs = arguments.has("--update"),
                .start_afresh = arguments.has("--upgrade") && arguments.flag_values("--upgrade").empty(),
                .upgraded = arguments.flag_values("--upgrade"),
                .learn = arguments.has("--learn"),
                .offline = arguments.has("--offline"),
                .all_platforms = arguments.has("--all-platforms"),
                .is_partial = arguments.has("--set")},
      .out_dir = arguments.value("--out").value_or("wheelhouse"),
      .cache_dir = cache_dir(arguments),
      .cache_limit = arguments.value("--cache-limit") == "none"
                         ? UINT64_MAX
                         : arguments.size("--cache-limit", 1).value_or(usual_cache_limit),
      .state_dir = state_dir(arguments),
      .report_dir = report_dir(arguments),
      .quiet = arguments.has("--quiet"),
      .verbose = arguments.has("--verbose"),
      .only_changes = !arguments.flag_values("--quiet").empty(),
      .rules = user_rules(arguments),
      .engine = engine_choice(arguments),
      .budget = {.cpus = static_cast<unsigned>(arguments.number("--jobs", 1, 4096).value_or(usable_cores())),
                 .memory = arguments.size("--memory", 1).value_or(usable_memory())},
      .no_cache = arguments.has("--no-cache"),
      .fail_fast = arguments.has("--fail-fast"),
      .group = arguments.value("--group").value_or(""),
      .supersede = arguments.has("--supersede"),
      .fetch = fetch_settings(arguments),
      .download_limits =
          {.count = arguments.number("--download-count", 0, 1'000'000).value_or(downloads::Limits{}.count),
           .bytes = arguments.size("--download-limit").value_or(downloads::Limits{}.bytes)},
      .shared_cache = shared,
      .cluster = cluster_from(arguments, shared)};
}

}  // namespace ww::cli
