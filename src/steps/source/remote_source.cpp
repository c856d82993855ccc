#include "steps/source/remote_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "exec/downloads/observer.h"
#include "exec/planner/trees.h"
#include "formats/archive/reader.h"
#include "formats/patch/apply.h"
#include "model/recipe/recipe.h"
#include "net/fetch/locations.h"
#include "net/http/url.h"
#include "steps/source/file_times.h"
#include "steps/source/history.h"
#include "steps/source/listing.h"
#include "steps/source/patterns.h"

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

engine::Settings settings_of(const fetch::Wanted& wanted) {
  engine::Settings settings{{"file", wanted.file}};
  if (wanted.digest) settings["sha256"] = wanted.digest->hex();
  if (wanted.confirm_new_urls) {
    // The URLs are in the key so that a changed one is tried. Later steps stay cached if it gives the same
    // file.
    for (const std::string& url : wanted.urls) settings["urls"] += fetch::url_identity(url) + ' ';
  }
  return settings;
}

lock::Entry download_entry(const std::string& file, const Digest& digest) {
  return {.files = {{.name = file, .file = file, .sha256 = digest}}};
}

// Its output holds the one file, under the name `wanted.file`. `wanted` must have a digest.
engine::OperationPtr download_operation(const planner::Services& services, const fetch::Wanted& wanted) {
  const auto download = [&services, wanted](const engine::StepContext& context) {
    const auto fetched = services.fetcher.fetch(wanted, downloads::observe_download(context), context.cancel);
    return planner::downloaded_file(context.store, wanted.file, fetched);
  };
  return engine::make_operation("download", settings_of(wanted), download, engine::downloads);
}

// The query that downloads the file and answers with its download_entry().
engine::OperationPtr pin_download_operation(const planner::Services& services, const fetch::Wanted& wanted) {
  const auto pin = [&services, wanted](const engine::StepContext& context) {
    const auto fetched = services.fetcher.fetch(wanted, downloads::observe_download(context), context.cancel);
    engine::Result result = planner::answer(context.store, download_entry(wanted.file, fetched.blob.digest));
    result.rescued = fetched.rescued;
    return result;
  };
  return engine::make_operation("pin download", settings_of(wanted), pin, engine::asks_world);
}

bool is_named_as_archive(const std::string& name) {
  constexpr std::array endings{".tar", ".tgz", ".txz", ".tbz2", ".tbz", ".tzst", ".zip"};
  const std::string lower = to_lower(name);
  const std::string stem = fs::path(lower).stem();
  const auto has_ending = [&](const char* ending) { return lower.ends_with(ending); };
  // "x.tar.lz" is an archive that we cannot read; "x.tar.sig" is none.
  return std::ranges::any_of(endings, has_ending) ||
         (stem.ends_with(".tar") && !has_ending(".sig") && !has_ending(".asc"));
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
  const auto pinned = planner.pin<lock::PinnedArchive>({.key = key,
                                                        .asked = download_question(download),
                                                        .make_query = query,
                                                        .preset = preset,
                                                        .is_shared = true});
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
  const auto unpack = [&services = planner.services()](const engine::StepContext& context) {
    return unpacked_source(unpack_input(services, context), context.store);
  };
  return planner.add({.info = info_for(planner, "unpack", label),
                      .operation = engine::make_operation("unpack", {}, unpack),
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

store::Tree unpack_input(const planner::Services& services, const engine::StepContext& context) {
  store::Tree input = context.input(archive_input);
  const auto is_file = [](const auto& each) { return each.second.is_file(); };
  const auto file = std::ranges::find_if(input.entries(), is_file);
  if (file == input.entries().end()) throw Error(Fault::step, "there is no file to unpack");
  const fs::path path = context.store.verified_path(file->second.blob.digest);
  if (!is_named_as_archive(file->first) && !archive::is_archive(path)) return input;
  return with_context("cannot unpack " + file->first, [&] {
    const archive::Limits& limits = services.fetcher.settings().unpack_limits;
    return archive::strip_top_folder(archive::unpack(path, context.store, limits, context.cancel));
  });
}

engine::Result unpacked_source(const store::Tree& tree, const store::Store& store) {
  std::vector<std::string> links;
  for (const auto& [path, entry] : tree.entries()) {
    if (entry.is_symlink() && leaves_tree(path, entry.target))
      links.push_back(fmt::format("{} -> {}", path, entry.target));
  }
  engine::Result result{.output = store.put_tree(tree)};
  if (!links.empty())
    result.warnings.push_back(
        {"stray-symlinks", join(links, ", "), "symlinks that lead out of the source: " + list_some(links)});
  return result;
}

engine::OperationPtr filter_operation(const std::vector<std::string>& patterns, Matches matches) {
  const bool keeps = matches == Matches::stay;
  const auto filter = [patterns, keeps](const engine::StepContext& context) {
    const store::Tree whole = planner::merge_inputs(context, planner::Clash::is_error);
    store::Tree kept;
    for (const auto& [path, entry] : whole.entries()) {
      if (matches_any_path(patterns, path) == keeps) kept.add(path, entry);
    }
    return context.result_of(kept);
  };
  return engine::make_operation(keeps ? "select" : "exclude", {{"patterns", join(patterns, "\n")}}, filter);
}

engine::OperationPtr patch_operation(const std::vector<recipe::Patch>& patches) {
  engine::Settings settings;
  for (const recipe::Patch& each : patches) {
    const std::string label =
        fmt::format("patch {} ({})", settings.size() + 1, each.path.filename().native());
    settings[label] = Digest::of(each.text).hex();
  }
  return engine::make_operation("patch", std::move(settings), [patches](const engine::StepContext& context) {
    store::Tree tree = context.input(files_input);
    for (const recipe::Patch& each : patches) {
      const store::Tree before = tree;
      tree = with_context("cannot apply " + each.path.filename().native(),
                          [&] { return patch::apply(context.store, tree, each.text); });
      date_changes_last(tree, before);
    }
    return context.result_of(tree);
  });
}

}  // namespace ww::source
