#include "release/deliver.h"

#include <fmt/core.h>

#include "packaging/wheel_name.h"
#include "query/trees.h"

namespace ww::release {
namespace {

bool already_holds(const fs::path& path, const store::TreeEntry& entry) {
  const fs::file_status status = fs::symlink_status(path);
  if (entry.is_folder()) return fs::is_directory(status);
  if (entry.is_symlink()) return fs::is_symlink(status) && fs::read_symlink(path) == entry.target;
  const bool executable = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
  return fs::is_regular_file(status) && fs::file_size(path) == entry.blob.size &&
         entry ==
             store::TreeEntry::file({.digest = digest_of_file(path), .size = entry.blob.size}, executable);
}

void place(const engine::StepContext& context, const fs::path& path, const store::TreeEntry& entry) {
  context.cancel.check();
  if (already_holds(path, entry)) return;
  if (entry.is_file()) {
    AtomicFile copy(path, entry.kind == store::TreeEntry::Kind::executable ? 0777 : 0666);
    context.store.read_blob(entry.blob.digest, [&](std::string_view piece) { copy.file().write(piece); });
    copy.commit();
    return;
  }
  // Never a folder that holds something, and never through a symlink that stands where a folder must.
  fs::remove(path);
  if (entry.is_symlink()) {
    fs::create_symlink(entry.target, path);
  } else {
    make_folders(path);
  }
}

void announce(const engine::StepContext& context, const fs::path& path, const store::Blob& blob) {
  context.emit(engine::FileDelivered{
      .step = context.info.name, .path = path, .size = blob.size, .digest = blob.digest});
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

void remove_stale(const fs::path& folder, const store::Tree& earlier, const store::Tree& now) {
  // Backwards, so that a folder comes after its contents.
  const std::vector<std::pair<std::string, store::TreeEntry>> backwards(earlier.entries().rbegin(),
                                                                        earlier.entries().rend());
  for (const auto& [path, entry] : backwards) {
    const store::TreeEntry* successor = now.find(path);
    if (successor != nullptr && successor->is_folder() == entry.is_folder()) continue;
    std::error_code not_empty;
    if (already_holds(folder / path, entry)) fs::remove(folder / path, not_empty);
  }
}

store::Tree last_export(const fs::path& note) {
  try {
    return store::Tree::parse(read_file(note));
  } catch (const Error&) {
    return {};
  }
}

engine::Result export_to(const fs::path& folder, const engine::StepContext& context) {
  const store::Tree tree = query::merge_inputs(context, query::Clash::is_error);
  const fs::path note = context.store.area("exports") / Digest::of(fs::absolute(folder).native()).hex();
  const store::Tree earlier = last_export(note);
  remove_stale(make_folders(folder), earlier, tree);
  for (const auto& [path, entry] : tree.entries()) {
    place(context, folder / path, entry);
    if (entry.is_file()) announce(context, folder / path, entry.blob);
  }
  if (earlier != tree) write_file(note, tree.serialize());
  return {.output = context.store.put_tree(tree), .changed = false};
}

}  // namespace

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

std::shared_ptr<const engine::Operation> deliver_wheels_operation(Destination* destination,
                                                                  std::string family, DueTests tests) {
  return engine::make_operation(
      "deliver", {},
      [destination, family = std::move(family),
       tests = std::move(tests)](const engine::StepContext& context) {
        store::Tree tree = query::merge_inputs(context, query::Clash::is_error);
        for (const auto& [name, blob] : query::wheels_in(tree)) {
          if (is_untested(name, tests, context)) {
            tree.erase(name);
          } else if (destination != nullptr) {
            destination->claim(name, context.info.name, family, blob.digest);
            place(context, make_folders(destination->folder()) / name, store::TreeEntry::file(blob));
            announce(context, destination->folder() / name, blob);
          }
        }
        return engine::Result{
            .output = context.store.put_tree(tree), .changed = false, .skipped = tree.empty()};
      },
      engine::writes_host);
}

std::shared_ptr<const engine::Operation> export_operation(const Destination& destination,
                                                          const fs::path& subfolder) {
  return engine::make_operation(
      "export", {},
      [folder = destination.folder() / subfolder](const engine::StepContext& context) {
        return export_to(folder, context);
      },
      engine::writes_host);
}

}  // namespace ww::release
