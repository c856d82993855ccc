#include "steps/download.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "archive/unpack.h"
#include "base/parallel.h"
#include "base/text.h"
#include "fetch/locations.h"
#include "source/listing.h"
#include "steps/answer.h"

namespace ww::steps {
namespace {

engine::Settings settings_of(const fetch::Wanted& wanted) {
  engine::Settings settings{{"file", wanted.file}};
  if (wanted.digest) settings["sha256"] = wanted.digest->hex();
  if (wanted.confirm_new_urls) {
    // So that a changed URL is looked at. What follows stays cached if it gives the same file.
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
  return std::any_of(endings.begin(), endings.end(), has_ending) ||
         (stem.ends_with(".tar") && !has_ending(".sig") && !has_ending(".asc"));
}

engine::Result fetch_pinned(const Services& services, const engine::StepContext& context,
                            const std::vector<recipe::PinnedFile>& files, const PackageClient& client) {
  constexpr unsigned downloads_at_once = 4;
  const fetch::Observer observer = observe_download(context);
  std::vector<std::optional<fetch::Fetched>> found(files.size());
  parallel_for(files.size(), downloads_at_once, [&](std::size_t index) {
    found[index] = services.fetcher.find(files[index].file, files[index].sha256, observer, context.cancel);
  });

  engine::Result result{.changed = false};
  std::vector<recipe::PinnedFile> missing;
  for (std::size_t index = 0; index < files.size(); ++index) {
    const std::optional<fetch::Fetched>& fetched = found[index];
    if (!fetched) missing.push_back(files[index]);
    result.changed = result.changed || !fetched || fetched->downloaded;
    result.rescued = result.rescued || (fetched && fetched->rescued);
  }
  if (!missing.empty()) {
    const std::string others = missing.size() > 1 ? " and " + count_of(missing.size() - 1, "other file") : "";
    refuse_if_offline(services, "neither the cache nor a folder mirror has " + missing[0].file + others);
    client(context, missing);
  }
  store::Tree tree;
  for (const recipe::PinnedFile& file : files) {
    const std::uint64_t size = context.store.blob_size(file.sha256).value_or(0);
    tree.add(file.file, store::TreeEntry::file({.digest = file.sha256, .size = size}));
  }
  result.output = context.store.put_tree(tree);
  return result;
}

}  // namespace

fetch::Observer observe_download(const engine::StepContext& context) {
  const std::string& step = context.info.name;
  return {.progress =
              [&](std::uint64_t done, std::uint64_t total) {
                context.emit(engine::StepProgress{.step = step, .done = done, .total = total});
              },
          .failed =
              [&](const std::string& file, const std::string& location, const std::string& reason) {
                context.emit(engine::LocationFailed{
                    .step = step, .file = file, .location = location, .reason = reason});
              },
          .note = [&](const std::string& line) { context.log(line + '\n'); }};
}

engine::Result downloaded_file(const store::Store& store, const std::string& name,
                               const fetch::Fetched& fetched) {
  store::Tree tree;
  tree.add(name, store::TreeEntry::file(fetched.blob));
  return {.output = store.put_tree(tree), .changed = fetched.downloaded, .rescued = fetched.rescued};
}

std::shared_ptr<const engine::Operation> download_operation(const Services& services, fetch::Wanted wanted) {
  engine::Settings settings = settings_of(wanted);
  return engine::make_operation(
      "download/1", std::move(settings),
      [&services, wanted = std::move(wanted)](const engine::StepContext& context) {
        const auto fetched = services.fetcher.fetch(wanted, observe_download(context), context.cancel);
        return downloaded_file(context.store, wanted.file, fetched);
      },
      engine::downloads);
}

std::shared_ptr<const engine::Operation> pin_download_operation(const Services& services,
                                                                fetch::Wanted wanted) {
  engine::Settings settings = settings_of(wanted);
  return engine::make_operation(
      "pin download/1", std::move(settings),
      [&services, wanted = std::move(wanted)](const engine::StepContext& context) {
        const auto fetched = services.fetcher.fetch(wanted, observe_download(context), context.cancel);
        engine::Result result = answer(context.store, download_entry(wanted.file, fetched.blob.digest));
        result.rescued = fetched.rescued;
        return result;
      },
      engine::asks_world);
}

recipe::LockEntry download_entry(const std::string& file, const Digest& digest) {
  return {.files = {{.name = file, .file = file, .sha256 = digest}}};
}

void refuse_if_offline(const Services& services, const std::string& what) {
  if (!services.offline) return;
  throw Error(Fault::unreachable, what + ", and the run is --offline",
              "run `wheelworks fetch` while online, or give --mirrors a folder made by `mirrors export`");
}

std::shared_ptr<const engine::Operation> fetch_pinned_operation(const Services& services, std::string kind,
                                                                std::vector<recipe::PinnedFile> files,
                                                                PackageClient client) {
  engine::Settings settings;
  for (const recipe::PinnedFile& file : files) settings["file " + file.file] = file.sha256.hex();
  return engine::make_operation(
      std::move(kind), std::move(settings),
      [&services, files = std::move(files), client = std::move(client)](const engine::StepContext& context) {
        return fetch_pinned(services, context, files, client);
      },
      engine::downloads);
}

store::Tree unpack_input(const Services& services, const engine::StepContext& context) {
  store::Tree input = context.input(archive_input);
  const auto is_file = [](const auto& each) { return each.second.is_file(); };
  const auto file = std::find_if(input.entries().begin(), input.entries().end(), is_file);
  if (file == input.entries().end()) throw Error(Fault::step, "there is no file to unpack");
  const fs::path path = context.store.verified_path(file->second.blob.digest);
  if (!is_named_as_archive(file->first) && !archive::is_archive(path)) return input;
  return with_context("cannot unpack " + file->first, [&] {
    const archive::Limits& limits = services.fetcher.settings().unpack_limits;
    return archive::strip_top_folder(archive::unpack(path, context.store, limits, context.cancel));
  });
}

std::shared_ptr<const engine::Operation> unpack_operation(const Services& services) {
  return engine::make_operation("unpack/2", {}, [&services](const engine::StepContext& context) {
    return unpacked_source(unpack_input(services, context), context.store);
  });
}

engine::Result unpacked_source(const store::Tree& tree, const store::Store& store) {
  std::vector<std::string> links;
  for (const auto& [path, entry] : tree.entries()) {
    if (entry.is_symlink() && source::leaves_tree(path, entry.target))
      links.push_back(fmt::format("{} -> {}", path, entry.target));
  }
  engine::Result result{.output = store.put_tree(tree)};
  if (!links.empty()) result.warnings.push_back("symlinks that lead out of the source: " + list_some(links));
  return result;
}

std::shared_ptr<const engine::Operation> gather_files_operation() {
  return engine::make_operation("gather files/1", {}, [](const engine::StepContext& context) {
    store::Tree all;
    for (const auto& [name, tree] : context.inputs) all.graft("", context.store.read_tree(tree));
    return engine::Result{.output = context.store.put_tree(all)};
  });
}

}  // namespace ww::steps
