#include "steps/source/remote_source.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "model/recipe/recipe.h"
#include "net/fetch/locations.h"
#include "net/http/url.h"
#include "steps/source/download.h"

namespace ww::source {
namespace {

constexpr std::string_view url_mark = lock::PinnedArchive::url_mark;

// The URLs for which the lock pinned `digest`, or any digest if none is given.
std::set<std::string> pinned_urls(const lock::Entry* entry, const std::optional<Digest>& digest) {
  std::set<std::string> urls;
  if (entry == nullptr || entry->files.size() != 1) return urls;
  if (digest && entry->files.front().sha256 != *digest) return urls;
  for (const std::string& line : entry->asked) {
    if (line.starts_with(url_mark)) urls.insert(line.substr(url_mark.size()));
  }
  return urls;
}

// What the lock pinned by itself for the first URL, which a change to the spare ones leaves as it is.
std::optional<Digest> digest_of_first_url(const lock::Entry* entry, const recipe::Download& download) {
  const bool holds = entry != nullptr && entry->files.size() == 1 && lock::PinnedArchive::is_of_url(*entry) &&
                     entry->asked[1] == download_question(download)[1] &&
                     entry->asked.back().starts_with(url_mark);
  return holds ? std::optional(entry->files.front().sha256) : std::nullopt;
}

}  // namespace

engine::StepInfo info_for(const planner::Planner& planner, const std::string& verb, const std::string& label,
                          const std::string& subject) {
  const std::string name = replace_all(verb + '-' + label, "/", "-");
  return planner.info("", name, fmt::format("{} {}", verb, subject.empty() ? label : subject));
}

PlannedSource plan_download(planner::Planner& planner, const lock::Key& key,
                            const recipe::Download& download) {
  const std::string label = key.name();
  fetch::Wanted wanted{
      .file = download.file_name, .urls = download.urls, .digest = download.sha256, .confirm_new_urls = true};
  const std::set<std::string> earlier = pinned_urls(planner.previous(key), download.sha256);
  // A digest in the recipe needs no download to be pinned, unless the lock knows it under other URLs.
  const auto preset = [&]() -> std::optional<lock::Entry> {
    const std::optional<Digest> digest =
        download.sha256 ? download.sha256 : digest_of_first_url(planner.previous(key), download);
    if (!digest || (!earlier.empty() && !fetch::mean_the_same_file(download.urls, earlier)))
      return std::nullopt;
    return download_entry(download.file_name, *digest);
  };
  const auto query = [&] {
    fetch::Wanted anew = wanted;
    anew.earlier_urls.assign(earlier.begin(), earlier.end());
    return engine::Step{.info = info_for(planner, "pin", label, download.file_name),
                        .operation = pin_download_operation(planner.services(), anew)};
  };
  const auto pinned = planner.pin<lock::PinnedArchive>(
      {.key = key, .asked = download_question(download), .make_query = query, .preset = preset});
  wanted.digest = download.sha256.value_or(pinned.file.sha256);
  return {.tree = planner.add({.info = info_for(planner, "fetch", label, download.file_name),
                               .operation = download_operation(planner.services(), wanted)}),
          .archive = lock::PinnedFile{.file = download.file_name, .sha256 = *wanted.digest},
          .url = http::redact(download.urls.front())};
}

std::vector<std::string> download_question(const recipe::Download& download) {
  std::vector<std::string> asked{"file " + download.file_name};
  for (const std::string& url : download.urls)
    asked.push_back(std::string(url_mark) + fetch::url_identity(url));
  if (download.sha256) asked.push_back("sha256 " + download.sha256->hex());
  return asked;
}

StepId plan_unpack(planner::Planner& planner, const std::string& label, StepId archive) {
  return planner.add({.info = info_for(planner, "unpack", label),
                      .operation = unpack_operation(planner.services()),
                      .inputs = {{archive_input, archive}}});
}

StepId plan_files(planner::Planner& planner, const std::string& owner,
                  const std::vector<recipe::Download>& downloads) {
  engine::Step gather{.info = info_for(planner, "gather", join_names({owner, "files"}, " ")),
                      .operation = planner::merge_operation(planner::Clash::later_wins)};
  for (const recipe::Download& download : downloads) {
    const lock::Key key{.kind = lock::Kind::file, .subject = download.file_name, .owner = owner};
    gather.inputs[download.file_name] =
        planner::step_or_placeholder([&] { return plan_download(planner, key, download).tree; });
  }
  return planner.add(std::move(gather));
}

}  // namespace ww::source
