#include "steps/source/download.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "exec/downloads/observer.h"
#include "exec/planner/trees.h"
#include "formats/archive/reader.h"
#include "formats/patch/apply.h"
#include "net/fetch/locations.h"
#include "steps/source/file_times.h"
#include "steps/source/history.h"
#include "steps/source/listing.h"
#include "steps/source/patterns.h"

namespace ww::source {
namespace {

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

engine::OperationPtr download_operation(const planner::Services& services, const fetch::Wanted& wanted) {
  const auto download = [&services, wanted](const engine::StepContext& context) {
    const auto fetched = services.fetcher.fetch(wanted, downloads::observe_download(context), context.cancel);
    return planner::downloaded_file(context.store, wanted.file, fetched);
  };
  return engine::make_operation("download", settings_of(wanted), download, engine::downloads);
}

engine::OperationPtr pin_download_operation(const planner::Services& services, const fetch::Wanted& wanted) {
  const auto pin = [&services, wanted](const engine::StepContext& context) {
    const auto fetched = services.fetcher.fetch(wanted, downloads::observe_download(context), context.cancel);
    engine::Result result = planner::answer(context.store, download_entry(wanted.file, fetched.blob.digest));
    result.rescued = fetched.rescued;
    return result;
  };
  return engine::make_operation("pin download", settings_of(wanted), pin, engine::asks_world);
}

lock::Entry download_entry(const std::string& file, const Digest& digest) {
  return {.files = {{.name = file, .file = file, .sha256 = digest}}};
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

engine::OperationPtr unpack_operation(const planner::Services& services) {
  return engine::make_operation("unpack", {}, [&services](const engine::StepContext& context) {
    return unpacked_source(unpack_input(services, context), context.store);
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
