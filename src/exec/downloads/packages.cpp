#include "exec/downloads/packages.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "core/base/lists.h"
#include "core/base/text.h"
#include "exec/proxy/handler.h"
#include "exec/proxy/sandbox_setup.h"
#include "formats/packaging/requirement.h"
#include "model/lock/entries.h"

namespace ww::downloads {
namespace {

constexpr const char* upload_time_fact = "upload_time";
constexpr const char* json_page_type = "application/vnd.pypi.simple.v1+json";

// This entry says that the step takes a file of the project, and also reads its page without taking one.
lock::Key idle_entry(const std::string& project) {
  return {.kind = lock::Kind::index, .subject = project, .detail = "once more"};
}

// Names go to pip as arguments, and into the lock.
bool is_plain_name(const std::string& name, std::string_view punctuation) {
  const auto is_alphanumeric = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  const auto is_allowed = [&](char letter) {
    return is_alphanumeric(letter) || contains(punctuation, {&letter, 1});
  };
  return !name.empty() && name.size() < 256 && is_alphanumeric(name[0]) &&
         std::ranges::all_of(name, is_allowed);
}

std::string link_to(const std::string& project, const ListedFile& file) {
  return fmt::format("/simple/{}/{}", project, escape_url(file.file));
}

proxy::Reply html_page(const std::string& project, const std::vector<ListedFile>& files) {
  std::string html = "<!DOCTYPE html>\n<html><body>\n";
  for (const ListedFile& each : files) {
    html += fmt::format("<a href=\"{}\"", link_to(project, each));
    if (!each.requires_python.empty())
      html += fmt::format(" data-requires-python=\"{}\"", escape_markup(each.requires_python));
    if (!each.upload_time.empty())
      html += fmt::format(" data-upload-time=\"{}\"", escape_markup(each.upload_time));
    html += fmt::format("{}>{}</a>\n", each.is_yanked ? " data-yanked=\"\"" : "", escape_markup(each.file));
  }
  return proxy::Reply::text(200, html + "</body></html>\n", "text/html");
}

// pip reads upload times only in this form (PEP 691 and 700).
proxy::Reply json_page(const std::string& project, const std::vector<ListedFile>& files) {
  using nlohmann::json;
  json page{{"meta", {{"api-version", "1.0"}}}, {"name", project}, {"files", json::array()}};
  for (const ListedFile& each : files) {
    json file{{"filename", each.file},
              {"url", link_to(project, each)},
              {"hashes", json::object()},
              {"yanked", each.is_yanked}};
    if (!each.requires_python.empty()) file["requires-python"] = each.requires_python;
    if (!each.upload_time.empty()) file["upload-time"] = each.upload_time;
    page["files"].push_back(std::move(file));
  }
  return proxy::Reply::text(200, page.dump(), json_page_type);
}

}  // namespace

fetch::Fetched fetch_pinned_package(const World& world, const engine::StepContext& context,
                                    const lock::PinnedFile& file, const fetch::Observer& observer) {
  if (auto found = world.fetcher.find(file.file, file.sha256, observer, context.cancel)) return *found;
  if (world.fetcher.settings().offline) {
    throw Error(Fault::unreachable,
                "neither the cache nor a folder mirror has " + file.file + ", and the run is --offline",
                "run `wheelworks fetch` while online, or give --mirrors a folder made by `mirrors export`");
  }
  const Digest digest = world.index.download(context, file);
  return {.blob = {.digest = digest, .size = context.store.blob_size(digest).value_or(0)},
          .downloaded = true};
}

std::optional<proxy::Reply> Packages::answer(const proxy::IncomingRequest& request,
                                             const Cancellation& cancel) {
  const std::string& url = request.url.without_login;
  if (!url.starts_with(proxy::package_index)) return std::nullopt;
  std::vector<std::string> path = split(url.substr(proxy::package_index.size()), '/');
  std::erase(path, "");
  if (path.size() >= 2 && path[0] == "simple" && is_plain_name(path[1], "-_.")) {
    const std::string project = packaging::normalize_project_name(path[1]);
    {
      const std::scoped_lock guard(mutex_);
      ++(path.size() == 2 ? requests_[project].pages : requests_[project].files);
    }
    if (path.size() == 2) return page(project, request, cancel);
    if (const std::string name = http::file_name_of(url); path.size() == 3 && is_plain_name(name, "-_.+!"))
      return file(project, name, cancel);
  }
  return proxy::Reply::text(404, "");
}

std::vector<ListedFile> Packages::pinned_files(const std::string& project) const {
  std::vector<ListedFile> files;
  for (const auto& [name, entry] : recording_.offered().entries) {
    for (const lock::PinnedFile& pinned : entry.files) {
      if (pinned.name != project || name != lock::Key{.kind = lock::Kind::package, .subject = pinned.file})
        continue;
      files.push_back({.version = pinned.version,
                       .file = pinned.file,
                       .upload_time = lock::join_fact(lock::split_fact(entry, upload_time_fact))});
    }
  }
  return files;
}

std::vector<ListedFile> Packages::list(const std::string& project, const Cancellation& cancel) {
  const lock::Key name{.kind = lock::Kind::index, .subject = project};
  // One project is listed at a time, since uv would otherwise start dozens of pips.
  const std::scoped_lock guard(mutex_);
  if (const auto known = listed_.find(project); known != listed_.end()) return known->second;
  const bool is_open = reopened_.contains(project);
  // A page from which the step took nothing pins nothing, so it is empty only where the index may not be
  // asked.
  const bool is_pinned = !is_open && recording_.offered().entries.contains(name) &&
                         (!recording_.world().may_ask() || !pinned_files(project).empty());
  if (!is_pinned) recording_.admit_new(name);
  std::vector<ListedFile> files = is_pinned ? pinned_files(project) : std::vector<ListedFile>{};
  for (const lock::PinnedFile& file : recording_.pins().preferred) {
    if (!is_open && !is_pinned && file.name == project)
      files.push_back({.version = file.version, .file = file.file});
  }
  if (is_pinned || !files.empty()) {
    shown_from_pins_.insert(project);
  } else {
    files = recording_.world().index.list(recording_.context_for(cancel), project);
  }
  recording_.use(name, {});
  return listed_[project] = std::move(files);
}

proxy::Reply Packages::page(const std::string& project, const proxy::IncomingRequest& request,
                            const Cancellation& cancel) {
  const bool takes_json = contains(value_or(request.headers, "accept"), json_page_type);
  return (takes_json ? json_page : html_page)(project, list(project, cancel));
}

lock::PinnedFile Packages::download(const std::string& project, const ListedFile& listed,
                                    const engine::StepContext& context) {
  const std::vector<lock::PinnedFile>& preferred = recording_.pins().preferred;
  if (const auto known = std::ranges::find(preferred, listed.file, &lock::PinnedFile::file);
      known != preferred.end())
    return *known;
  lock::PinnedFile pinned{.name = project, .version = listed.version, .file = listed.file};
  try {
    pinned.sha256 = recording_.world().index.download(context, pinned);
  } catch (const Error& error) {
    // A script has no other place for a package, and this says more than its installer would.
    if (error.fault() == Fault::unreachable) recording_.fail(error);
    throw;
  }
  recording_.charge(context.store.blob_size(pinned.sha256).value_or(0), listed.file);
  return pinned;
}

proxy::Reply Packages::file(const std::string& project, const std::string& name, const Cancellation& cancel) {
  const std::vector<ListedFile> files = list(project, cancel);
  const auto listed = std::ranges::find(files, name, &ListedFile::file);
  if (listed == files.end()) return proxy::Reply::text(404, "");
  const engine::StepContext context = recording_.context_for(cancel);
  const lock::Key pin{.kind = lock::Kind::package, .subject = name};
  lock::Entry entry = recording_.pin(
      pin, cancel, [&] { return lock::Entry{.files = {download(project, *listed, context)}}; });
  // A file that was pinned with no upload time, as those from `requires` are, gets one once a script has
  // missed it.
  if (!listed->upload_time.empty() && entry.facts.emplace(upload_time_fact, listed->upload_time).second)
    recording_.amend(pin, entry);
  const fetch::Fetched fetched = fetch_pinned_package(
      recording_.world(), context, lock::PinnedArchive::from(entry).file, recording_.observer());
  if (fetched.rescued) recording_.note_rescue();
  return proxy::reply_with_file({.content_type = "application/octet-stream"}, recording_.open(fetched.blob),
                                {});
}

std::set<std::string> Packages::untaken() const {
  std::set<std::string> projects = shown_from_pins_;
  std::erase_if(projects, [&](const std::string& project) {
    const Requests requests = value_or(requests_, project);
    const bool did_so_before =
        requests.files > 0 && recording_.offered().entries.contains(idle_entry(project));
    return listed_.at(project).empty() || requests.files >= requests.pages || did_so_before;
  });
  return projects;
}

void Packages::pin_idle_requests() {
  for (const auto& [project, requests] : requests_) {
    if (requests.files > 0 && requests.pages > requests.files) recording_.use(idle_entry(project), {});
  }
}

}  // namespace ww::downloads
