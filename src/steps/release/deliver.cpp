#include "steps/release/deliver.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/ownership.h"
#include "exec/planner/trees.h"
#include "formats/archive/tar_writer.h"
#include "formats/packaging/wheel_name.h"
#include "formats/wheel/output.h"
#include "steps/python/repair_step.h"
#include "steps/python/wheel_reuse.h"
#include "steps/release/own_files.h"

namespace ww::release {
namespace {

void deliver_file(const store::Store& store, const Destination& destination, const fs::path& folder,
                  const std::string& name, const store::Blob& blob) {
  ignore_in_git(folder);
  if (FolderView(folder).has_content(name, store::TreeEntry::file(blob))) return;
  require_own(folder / name, std::bind_front(&Destination::has_delivered, &destination), "--out");
  AtomicFile copy(folder / name);
  copy_blob(store, blob.digest, copy.file());
  copy.commit();
}

bool is_untested(const std::string& wheel, const DueTests& tests, const engine::StepContext& context) {
  for (const auto& [test, python] : tests) {
    if (!packaging::WheelName::parse(wheel).supports(python)) continue;
    const auto status = context.watched.find(test);
    if (status == context.watched.end()) {
      if (!python::is_reused_for(wheel, python)) continue;
      throw Error(
          Fault::step, fmt::format("{} also serves {}, whose test is no part of this run", wheel, python),
          "set `build: {abi3: true}`, which keeps its Pythons in one shard, or choose Pythons with --python")
          .about(Topic::policy);
    }
    if (status->second == engine::Status::ok || status->second == engine::Status::ignored) continue;
    // Any other status has a failure behind it, which the run shows.
    const bool is_skipped = status->second == engine::Status::skipped;
    const std::string text =
        fmt::format("{} is not delivered, because {} did not {}", wheel, test, is_skipped ? "run" : "pass");
    context.emit(is_skipped ? engine::Notice::warning(context.info.name, {"untested", wheel, text})
                            : engine::Notice{.step = context.info.name, .text = text});
    return true;
  }
  return false;
}

}  // namespace

bool is_delivered_file(const fs::path& path) {
  return archive::is_our_tarball(path) || wheel::is_our_wheel(path);
}

void announce(const engine::StepContext& context, const fs::path& path, const store::Blob& blob,
              bool is_export) {
  context.emit(engine::FileDelivered{.step = context.info.name,
                                     .path = path,
                                     .size = blob.size,
                                     .digest = blob.digest,
                                     .is_export = is_export});
}

bool Destination::claim(const std::string& name, const std::string& step, const std::string& family,
                        const Digest& content) {
  const std::scoped_lock guard(mutex_);
  Claim& first =
      claims_.try_emplace(name, Claim{.step = step, .family = family, .content = content}).first->second;
  if (first.step == step) first.content = content;
  if (first.family == family && first.content == content) return first.step == step;
  throw Error(Fault::step, fmt::format("{} and {} both give the file name {}", first.step, step, name),
              first.family == family
                  ? "if one wheel serves every Python, set `build: {abi3: true}` to deliver the oldest one's"
                  : "give the wheels different names, versions or tags, or build only one")
      .about(Topic::policy);
}

bool Destination::has_delivered(const fs::path& path) const {
  if (is_delivered_file(path)) return true;
  FolderView view(path.parent_path());
  return std::ranges::any_of(reported_in(path.parent_path()), [&](const store::Tree& run) {
    const store::TreeEntry* entry = run.find(path.filename().native());
    return entry != nullptr && view.has_content(path.filename(), *entry);
  });
}

std::map<std::string, Digest> Destination::delivered() const {
  std::map<std::string, Digest> files;
  for (const auto& [name, claim] : claims_) files[name] = claim.content;
  return files;
}

engine::OperationPtr deliver_wheels_operation(Destination* destination, std::string family, DueTests tests) {
  return engine::make_operation(
      "deliver", {},
      [destination, family = std::move(family),
       tests = std::move(tests)](const engine::StepContext& context) {
        const store::Tree all = planner::merge_inputs(context, planner::Clash::is_error);
        const auto deliver = [&](const std::string& name, const fs::path& subfolder = {}) {
          const store::TreeEntry* file = all.find(name);
          if (destination == nullptr || file == nullptr) return;
          if (!destination->claim(subfolder / name, context.info.name, family, file->blob.digest)) return;
          const fs::path folder =
              subfolder.empty() ? destination->folder() : destination->folder() / subfolder;
          require_room_for_folder(folder, "--out");
          deliver_file(context.store, *destination, folder, name, file->blob);
          announce(context, folder / name, file->blob, false);
        };
        store::Tree tree;
        for (const auto& [name, entry] : all.entries()) {
          const bool is_wheel = name.ends_with(".whl");
          if (is_wheel ? is_untested(name, tests, context) : !name.ends_with(".tar.gz")) continue;
          tree.add(name, entry);
          deliver(name);
          if (is_wheel) deliver(python::debug_archive_name(name), debug_folder);
        }
        return engine::Result{
            .output = context.store.put_tree(tree), .changed = false, .skipped = tree.empty()};
      },
      engine::writes_host);
}

}  // namespace ww::release
