#include "steps/image/conda/micromamba.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/host.h"
#include "core/base/text.h"
#include "exec/sandbox/certificates.h"
#include "formats/wheel/finding.h"
#include "model/recipe/recipe.h"

namespace ww::image {
namespace {

using Json = nlohmann::json;
using lock::PinnedFile;

constexpr const char* releases =
    "https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0/";
constexpr const char* reach_hint =
    "check the network and micromamba's settings, or give --mirrors a folder made by `wheelworks mirrors "
    "export`";

const std::map<std::string, std::string> release_digests{
    {"x86_64", "366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3"},
    {"aarch64", "9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7"}};

fs::path obtain_program(fetch::Fetcher& fetcher, const fetch::Observer& observer,
                        const Cancellation& cancel) {
  if (const std::optional<fs::path> found = find_program("micromamba")) return *found;
  const std::string file = "micromamba-" + conda_platform(host_architecture());
  const auto known = release_digests.find(host_architecture());
  if (known == release_digests.end())
    throw Error(Fault::surroundings, "micromamba is not on PATH", "install it");
  const std::optional<Digest> digest = Digest::parse(known->second);
  const fetch::Fetched fetched = with_context("micromamba is not on PATH", [&] {
    return fetcher.fetch({.file = file, .urls = {releases + file}, .digest = digest}, observer, cancel);
  });
  store::Tree tree;
  tree.add("micromamba", store::TreeEntry::file(fetched.blob, true));
  return fetcher.store().checkout(fetcher.store().put_tree(tree)) / "micromamba";
}

// Removes the stars that micromamba prints in place of a password or a token.
std::string plain_address(std::string url) {
  RE2::Replace(&url, "//[^/]*@", "//");
  RE2::Replace(&url, R"(/t/\*+)", "");
  RE2::Replace(&url, "/+$", "");
  return url;
}

// The first channel of `micromamba info --json`, without its platform.
std::string first_channel(const Json& info) {
  const auto urls = info.value("channels", std::vector<std::string>());
  return urls.empty() ? "" : plain_address(urls[0].substr(0, urls[0].rfind('/')));
}

// Whether the micromamba of that `info` reads environment_lock().
bool reads_environment_locks(const Json& info) {
  std::pair version{0, 0};
  RE2::PartialMatch(info.value("libmamba version", ""), R"(^(\d+)\.(\d+))", &version.first, &version.second);
  return version >= std::pair(2, 4);
}

// In mambajs's format, the only one that names a file by channel and not by URL, and so heeds the settings.
std::string environment_lock(const std::string& platform, const std::vector<PinnedFile>& files) {
  Json packages = Json::object();
  for (const PinnedFile& file : files) {
    const fs::path path = file.file;
    const PackageName package = PackageName::of_file(file.file);
    packages[path.filename().string()] = {
        {"name", package.name},    {"version", package.version},
        {"build", package.build},  {"subdir", path.parent_path().string()},
        {"channel", channel_name}, {"hash", {{"sha256", file.sha256.hex()}}}};
  }
  return Json{{"lockVersion", "1.0.1"},        {"platform", platform}, {"channels", Json::array()},
              {"channelInfo", Json::object()}, {"packages", packages}, {"pipPackages", Json::object()}}
      .dump();
}

Json answer_of(const CapturedProcess& process) {
  const Json answer = Json::parse(process.output, nullptr, false);
  return answer.is_object() ? answer : Json::object();
}

// With --json, newer releases put their messages in the answer.
std::string complaint_of(const CapturedProcess& process) {
  std::vector<std::string> messages;
  for (const Json& record : answer_of(process).value("log_history", Json::array())) {
    const std::string message(trim(record.value("message", "")));
    if (message.starts_with("Security Warning")) continue;  // of scripts, which a download does not run
    const auto repeats = [&](const std::string& earlier) { return earlier.starts_with(message); };
    if (std::ranges::none_of(messages, repeats)) messages.push_back(message);
  }
  return messages.empty() ? std::string(trim(process.error_output)) : join(messages, "\n");
}

[[noreturn]] void throw_unsolved(const Part& part, const CapturedProcess& process) {
  const std::string complaint = complaint_of(process);
  const bool had_index = answer_of(process).contains("solver_problems") &&
                         !contains(complaint, "Download error") && !contains(complaint, "not loaded");
  const std::string message =
      fmt::format("micromamba could not resolve {}:\n{}", join(part.specs, ", "), complaint);
  if (!had_index) throw Error(Fault::unreachable, message, reach_hint);
  const auto pins_rust = [&](const std::string& spec) {
    return spec.starts_with("rust=") && contains(complaint, "rust");
  };
  if (std::ranges::any_of(part.specs, pins_rust)) {
    throw wheel::refusal("rust-toolchain", "guard rust-toolchain: " + message,
                         "have rust-toolchain.toml and `tools` name one release that conda-forge has");
  }
  throw Error(
      Fault::step, message,
      fmt::format("name conda-forge packages for {} that run on glibc {}", part.platform(), part.glibc));
}

PinnedFile pin_of(const Json& record) {
  const std::string file = record.value("subdir", "") + '/' + record.value("fn", "");
  const std::optional<Digest> digest = Digest::parse(record.value("sha256", ""));
  if (!digest)
    throw Error(Fault::step, "the channel gives no SHA-256 for " + file, "ask for a newer version");
  return {.name = record.value("name", ""),
          .version = record.value("version", ""),
          .file = file,
          .sha256 = *digest};
}

// Leaves out what the part does without, and what only that needs.
std::vector<PinnedFile> needed_packages(const Part& part, const Json& records) {
  std::map<std::string, const Json*> by_name;
  std::vector<std::string> pending;
  for (const Json& record : records) {
    const std::string name = record.value("name", "");
    by_name[name] = &record;
    if (part.names(name)) pending.push_back(name);
  }
  std::vector<PinnedFile> files;
  while (!pending.empty()) {
    const auto package = by_name.extract(pending.back());
    pending.pop_back();
    if (!package || part.does_without(package.key())) continue;
    files.push_back(pin_of(*package.mapped()));
    // Older releases write null for none.
    for (const std::string spec : package.mapped()->value("depends", Json())) {
      pending.push_back(spec.substr(0, spec.find_first_of(" =<>![")));
    }
  }
  std::ranges::sort(files, {}, &PinnedFile::name);
  return files;
}

// Package files by name. They lie at the top, or in newer releases below the channel's address.
std::multimap<std::string, fs::path> package_files(const fs::path& cache) {
  std::multimap<std::string, fs::path> found;
  std::error_code ignored;
  for (fs::recursive_directory_iterator each(cache, fs::directory_options::skip_permission_denied, ignored),
       end;
       each != end; each.increment(ignored)) {
    const fs::path& path = each->path();
    if (path.extension() == ".conda" || path.extension() == ".bz2") found.emplace(path.filename(), path);
    if (fs::exists(path / "info" / "index.json", ignored)) each.disable_recursion_pending();
  }
  return found;
}

void drop_packages(const fs::path& cache) {
  for (const std::string& name : list_folder(cache)) {
    if (name != "cache") remove_tree(cache / name);
  }
}

}  // namespace

ChannelSettings ChannelSettings::parse(nlohmann::json values) {
  values.erase("log_history");
  ChannelSettings settings{.identity = Digest::of(values.dump()),
                           .chooses_certificates = values["ssl_verify"] != "<system>"};
  for (const char* name : {"mirrored_channels", "custom_multichannels"}) {
    for (const std::string place : values[name][channel_name]) {
      settings.addresses.push_back(
          plain_address(contains(place, "://") ? place : values.value("channel_alias", "") + '/' + place));
    }
  }
  return settings;
}

Micromamba::Micromamba(fetch::Fetcher& fetcher, const fetch::Observer& observer, const Cancellation& cancel)
    : store_(fetcher.store()),
      cancel_(cancel),
      program_(obtain_program(fetcher, observer, cancel)),
      turn_(store_.lock(Digest::of("micromamba"), cancel)),
      packages_(make_folders(store_.area("micromamba") / "packages")),
      scratch_(store_.temp_folder()),
      env_(host_environment()) {
  const fs::path area = store_.area("micromamba");
  env_.try_emplace("HOME", area);
  env_["CONDA_PKGS_DIRS"] = packages_;
  env_["CONDA_CHANNELS"] = channel_name;

  channel_ =
      ChannelSettings::parse(answer_of(run({"config", "list", "--json", "channel_alias", "custom_channels",
                                            "custom_multichannels", "mirrored_channels", "ssl_verify"})));
  // micromamba files an index under its channel's name, wherever that leads by now.
  if (read_file_if_present(area / "channel") != channel_.identity.hex()) {
    remove_tree(packages_ / "cache");
    write_file(area / "channel", channel_.identity.hex());
  }
  const std::string authorities = sandbox::index_authorities(fetcher.settings().http.ca_file);
  if (!channel_.chooses_certificates && !authorities.empty()) {
    write_file(scratch_ / "authorities.pem", authorities);
    env_["MAMBA_SSL_VERIFY"] = scratch_ / "authorities.pem";
  }
}

CapturedProcess Micromamba::run(std::vector<std::string> arguments, const Environment& more) const {
  arguments.insert(arguments.begin(), program_);
  Environment env = more;
  env.insert(env_.begin(), env_.end());
  CapturedProcess process =
      capture_process({.argv = std::move(arguments), .env = std::move(env), .cancel = &cancel_});
  cancel_.check();
  return process;
}

CapturedProcess Micromamba::create(const Part& part, const std::vector<std::string>& options,
                                   const std::vector<std::string>& limits) const {
  // A prefix that a failed attempt left would stop the next.
  const TempFolder scratch = store_.temp_folder();
  std::vector<std::string> arguments{"create",    "--yes",           "--json",     "--override-channels",
                                     "--channel", channel_name,      "--platform", part.platform(),
                                     "--prefix",  scratch / "prefix"};
  if (limits.empty()) arguments.emplace_back("--no-pin");
  append(arguments, options);
  // The answer must hold for the image, on any machine of its architecture.
  Environment env{{"CONDA_OVERRIDE_GLIBC", part.glibc},
                  {"CONDA_OVERRIDE_LINUX", "4.18"},
                  {"CONDA_OVERRIDE_ARCHSPEC", part.architecture},
                  {"CONDA_OVERRIDE_CUDA", ""}};
  if (!limits.empty()) env["MAMBA_PINNED_PACKAGES"] = join(limits, ",");
  return run(std::move(arguments), env);
}

std::vector<PinnedFile> Micromamba::solve(const Part& part, std::vector<std::string> limits) const {
  // No version meets such a pin.
  for (const std::string& package : part.without) limits.push_back(package + "<0a0");
  std::vector<std::string> options{"--dry-run"};
  for (const std::string& spec : part.specs) {
    if (!is_package_spec(spec)) {
      throw Error(Fault::input, fmt::format("'{}' is not a conda-forge package", spec),
                  "give a name and perhaps a version, such as `cmake` or `cmake>=3.28`");
    }
    options.push_back(spec);
  }
  const CapturedProcess process = create(part, options, limits);
  const Json records = answer_of(process).value("actions", Json::object()).value("LINK", Json::array());
  if (!process.succeeded() || records.empty()) throw_unsolved(part, process);
  return needed_packages(part, records);
}

std::vector<Micromamba::Offer> Micromamba::search(const Part& part, const std::string& pattern) const {
  const Json answer = answer_of(run({"search", "--json", "--override-channels", "--channel", channel_name,
                                     "--platform", part.platform(), pattern}));
  const Json records = answer.value("result", Json::object()).value("pkgs", Json::array());
  std::map<std::string, const Json*> latest;
  const auto uploaded = [](const Json& record) { return record.value("timestamp", std::uint64_t{0}); };
  for (const Json& record : records) {
    if (!record.contains("sha256")) continue;
    const Json*& known = latest.try_emplace(record.value("name", ""), &record).first->second;
    if (uploaded(record) > uploaded(*known)) known = &record;
  }
  std::vector<Offer> offers;
  for (const auto& [name, record] : latest) {
    Offer& offer =
        offers.emplace_back(Offer{.file = pin_of(*record), .size = record->value("size", std::uint64_t{0})});
    for (const std::string spec : record->value("depends", Json()))
      offer.is_for_python = offer.is_for_python || recipe::package_of(spec) == "python";
  }
  return offers;
}

// micromamba does not download what it finds in a further cache that the user's settings name.
void Micromamba::take_from_user_caches(const Json& info, const std::vector<PinnedFile>& files) const {
  for (const std::string& cache : info.value("package cache", std::vector<std::string>())) {
    for (const auto& [name, path] : package_files(cache)) {
      const std::string ending = '/' + name;
      const auto wanted = [&](const PinnedFile& file) { return file.file.ends_with(ending); };
      if (std::ranges::any_of(files, wanted)) store_.put_file(path);
    }
  }
}

// Stores what arrives, and returns micromamba's complaint if it fails. It tells a list's format by its name.
std::optional<std::string> Micromamba::download_listed(const Part& part, const std::string& name,
                                                       const std::string& list) const {
  write_file(scratch_ / name, list);
  drop_packages(packages_);
  const CapturedProcess process = create(part, {"--download-only", "--file", scratch_ / name});
  for (const auto& [file, path] : package_files(packages_)) store_.adopt_file(path, digest_of_file(path));
  drop_packages(packages_);
  return process.succeeded() ? std::nullopt : std::optional(complaint_of(process));
}

void Micromamba::download(const Part& part, std::vector<PinnedFile> files) const {
  const auto is_stored = [&](const PinnedFile& file) { return store_.blob_size(file.sha256).has_value(); };
  const auto all_stored = [&] {
    std::erase_if(files, is_stored);
    return files.empty();
  };
  if (all_stored()) return;
  const Json info = answer_of(run({"info", "--json"}));
  std::set<std::string> complaints;
  if (reads_environment_locks(info)) {
    const auto complaint = download_listed(part, "pins-lock.json", environment_lock(part.platform(), files));
    if (complaint) complaints.insert(*complaint);
  }
  if (all_stored()) return;
  take_from_user_caches(info, files);

  // By URL, for an older micromamba, and because a newer asks only the first of a channel's places.
  const std::vector addresses =
      channel_.addresses.empty() ? std::vector{first_channel(info)} : channel_.addresses;
  for (const PinnedFile& file : files) {
    for (const std::string& address : addresses) {
      if (is_stored(file)) break;
      const auto complaint =
          download_listed(part, "pin.txt", fmt::format("@EXPLICIT\n{}/{}\n", address, file.file));
      if (is_stored(file)) break;
      complaints.insert(complaint.value_or(
          fmt::format("{}/{} does not have the locked SHA-256 {}", address, file.file, file.sha256.hex())));
    }
    if (is_stored(file)) continue;
    throw Error(Fault::unreachable,
                fmt::format("no mirror has {}, and micromamba did not bring it:\n{}", file.file,
                            join({complaints.begin(), complaints.end()}, "\n")),
                std::string(reach_hint) + ", or pin afresh with `wheelworks lock --upgrade`");
  }
}

}  // namespace ww::image
