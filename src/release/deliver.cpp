#include "release/deliver.h"

#include <fmt/core.h>

#include <set>
#include "archive/tarball.h"
#include "base/error.h"
#include "base/ownership.h"
#include "base/text.h"
#include "packaging/requirement.h"
#include "packaging/wheel_name.h"
#include "python/debug_archive.h"
#include "query/trees.h"
#include "release/own_files.h"
#include "wheel/output.h"

namespace ww::release {
namespace {

void deliver_file(const store::Store& store, const fs::path& folder, const std::string& name,
                  const store::Blob& blob) {
  ignore_in_git(folder);
  if (FolderView(folder).has_content(name, store::TreeEntry::file(blob))) return;
  require_own(folder / name, is_delivered_file, "--out");
  AtomicFile copy(folder / name);
  copy_blob(store, blob.digest, copy.file());
  copy.commit();
}

// Of "demo-1.0-py3-none-any.whl" or "demo-1.0.tar.gz".
std::pair<std::string, std::string> project_and_version(const std::string& file) {
  const std::vector<std::string> parts = split(replace_all(file, ".tar.gz", "") + '-', '-');
  return {packaging::normalize_project_name(parts.at(0)), parts.at(1)};
}

bool is_untested(const std::string& wheel, const DueTests& tests, const engine::StepContext& context) {
  for (const auto& [test, python] : tests) {
    if (context.watched.at(test) != engine::Status::skipped ||
        !packaging::WheelName::parse(wheel).supports(python))
      continue;
    context.emit(
        engine::Notice{.step = context.info.name,
                       .text = fmt::format("{} is not delivered, because {} did not run", wheel, test)});
    return true;
  }
  return false;
}

}  // namespace

bool is_delivered_file(const fs::path& path) {
  return archive::is_our_tarball(path) || wheel::is_our_wheel(path);
}

void announce(const engine::StepContext& context, const fs::path& path, const store::Blob& blob) {
  context.emit(engine::FileDelivered{
      .step = context.info.name, .path = path, .size = blob.size, .digest = blob.digest});
}

void Destination::claim(const std::string& name, const std::string& step, const std::string& family,
                        const Digest& content) {
  const std::scoped_lock guard(mutex_);
  Claim& first =
      claims_.try_emplace(name, Claim{.step = step, .family = family, .content = content}).first->second;
  if (first.step == step) first.content = content;
  if (first.family == family && first.content == content) return;
  throw Error(Fault::step, fmt::format("{} and {} both give the file name {}", first.step, step, name),
              first.family == family
                  ? "if one wheel serves every Python, set `build: {abi3: true}` to build it once"
                  : "give the wheels different names, versions or tags, or build only one");
}

std::vector<std::string> Destination::other_versions() const {
  std::map<std::string, std::set<std::string>> versions;
  for (const auto& [name, claim] : claims_)
    versions[project_and_version(name).first].insert(project_and_version(name).second);
  std::vector<std::string> names =
      claims_.empty() || !fs::is_directory(folder_) ? std::vector<std::string>{} : list_folder(folder_);
  std::erase_if(names, [&](const std::string& name) {
    if (!name.ends_with(".whl") && !name.ends_with(".tar.gz")) return true;
    const auto [project, version] = project_and_version(name);
    const auto delivered = versions.find(project);
    return delivered == versions.end() || delivered->second.contains(version) ||
           !is_delivered_file(folder_ / name);
  });
  return names;
}

std::vector<std::string> Destination::prune() const {
  std::vector<std::string> names =
      fs::is_directory(folder_) ? list_folder(folder_) : std::vector<std::string>{};
  std::erase_if(names, [&](const std::string& name) {
    return claims_.contains(name) || is_reserved_name(name) || !is_delivered_file(folder_ / name);
  });
  for (const std::string& name : names) fs::remove(folder_ / name);
  return names;
}

std::shared_ptr<const engine::Operation> deliver_wheels_operation(Destination* destination,
                                                                  std::string family, DueTests tests) {
  return engine::make_operation(
      "deliver", {},
      [destination, family = std::move(family),
       tests = std::move(tests)](const engine::StepContext& context) {
        const store::Tree all = query::merge_inputs(context, query::Clash::is_error);
        const auto deliver = [&](const std::string& name) {
          const store::TreeEntry* file = all.find(name);
          if (destination == nullptr || file == nullptr) return;
          destination->claim(name, context.info.name, family, file->blob.digest);
          deliver_file(context.store, destination->folder(), name, file->blob);
          announce(context, destination->folder() / name, file->blob);
        };
        store::Tree tree;
        for (const auto& [name, entry] : all.entries()) {
          const bool is_wheel = name.ends_with(".whl");
          if (is_wheel ? is_untested(name, tests, context) : !name.ends_with(".tar.gz")) continue;
          tree.add(name, entry);
          deliver(name);
          if (is_wheel) deliver(python::debug_archive_name(name));
        }
        return engine::Result{
            .output = context.store.put_tree(tree), .changed = false, .skipped = tree.empty()};
      },
      engine::writes_host);
}

}  // namespace ww::release
