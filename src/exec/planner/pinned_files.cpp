#include "exec/planner/pinned_files.h"

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "exec/downloads/observer.h"

namespace ww::planner {
namespace {

engine::Result fetch_pinned(const Services& services, const std::vector<lock::PinnedFile>& files,
                            const PackageClient& client, const engine::StepContext& context) {
  constexpr unsigned downloads_at_once = 4;
  const fetch::Observer observer = downloads::observe_download(context);
  std::vector<std::optional<fetch::Fetched>> found(files.size());
  parallel_for(files.size(), downloads_at_once, [&](std::size_t index) {
    found[index] = services.fetcher.find(files[index].file, files[index].sha256, observer, context.cancel);
  });

  engine::Result result{.changed = false};
  std::vector<lock::PinnedFile> missing;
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
  for (const lock::PinnedFile& file : files) {
    const std::uint64_t size = context.store.blob_size(file.sha256).value_or(0);
    tree.add(file.file, store::TreeEntry::file({.digest = file.sha256, .size = size}));
  }
  result.output = context.store.put_tree(tree);
  return result;
}

}  // namespace

engine::Result downloaded_file(const store::Store& store, const std::string& name,
                               const fetch::Fetched& fetched) {
  store::Tree tree;
  tree.add(name, store::TreeEntry::file(fetched.blob));
  return {.output = store.put_tree(tree), .changed = fetched.downloaded, .rescued = fetched.rescued};
}

void refuse_if_offline(const Services& services, const std::string& what) {
  if (!services.offline) return;
  throw Error(Fault::unreachable, what + ", and the run is --offline",
              "run `wheelworks fetch` while online, or give --mirrors a folder made by `mirrors export`");
}

engine::OperationPtr fetch_pinned_operation(const Services& services, std::string kind,
                                            std::vector<lock::PinnedFile> files, PackageClient client) {
  engine::Settings settings;
  for (const lock::PinnedFile& file : files) settings["file " + file.file] = file.sha256.hex();
  return engine::make_operation(
      std::move(kind), std::move(settings),
      std::bind_front(fetch_pinned, std::cref(services), std::move(files), std::move(client)),
      engine::downloads);
}

}  // namespace ww::planner
