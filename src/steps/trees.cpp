#include "steps/trees.h"

#include <fmt/core.h>

#include "base/text.h"
#include "source/patterns.h"

namespace ww::steps {

store::Tree merge_inputs(const engine::StepContext& context, Clash clash) {
  store::Tree merged;
  std::map<std::string, std::string> givers;
  for (const auto& [name, digest] : context.inputs) {
    const store::Tree tree = context.store.read_tree(digest);
    for (const auto& [path, entry] : tree.entries()) {
      const store::TreeEntry* earlier = merged.find(path);
      if (clash == Clash::is_error && earlier != nullptr && *earlier != entry) {
        throw Error(Fault::step,
                    fmt::format("{} and {} both give {}, with different contents", givers[path], name, path),
                    "give them different names or versions");
      }
      merged.add(path, entry);
      if (clash == Clash::is_error) givers.try_emplace(path, name);
    }
  }
  return merged;
}

std::shared_ptr<const engine::Operation> merge_operation(Clash clash) {
  return engine::make_operation("merge/1",
                                {{"on a clash", clash == Clash::is_error ? "fail" : "take the later"}},
                                [clash](const engine::StepContext& context) -> engine::Result {
                                  return {.output = context.store.put_tree(merge_inputs(context, clash))};
                                });
}

std::shared_ptr<const engine::Operation> exclude_operation(const std::vector<std::string>& patterns) {
  return engine::make_operation("exclude/1", {{"patterns", join(patterns, "\n")}},
                                [patterns](const engine::StepContext& context) {
                                  const store::Tree whole = merge_inputs(context, Clash::is_error);
                                  store::Tree kept;
                                  for (const auto& [path, entry] : whole.entries()) {
                                    if (!source::matches_any_path(patterns, path)) kept.add(path, entry);
                                  }
                                  return engine::Result{.output = context.store.put_tree(kept)};
                                });
}

std::shared_ptr<const engine::Operation> failing_operation(const std::string& message,
                                                           const std::string& hint) {
  return engine::make_operation(
      "fail/1", {{"message", message}},
      [=](const engine::StepContext&) -> engine::Result { throw Error(Fault::step, message, hint); });
}

void require_subdir(const store::Tree& source, const std::string& subdir) {
  const store::TreeEntry* entry = source.find(subdir);
  if (subdir.empty() || (entry != nullptr && entry->is_folder())) return;
  throw Error(Fault::step, fmt::format("the source has no folder {}", subdir),
              "`source.subdir` is relative to its top, after an archive's sole top folder is stripped");
}

std::map<std::string, store::Blob> wheels_in(const store::Tree& tree) {
  std::map<std::string, store::Blob> wheels;
  for (const auto& [path, entry] : tree.entries()) {
    if (entry.is_file() && path.ends_with(".whl") && !contains(path, "/")) wheels[path] = entry.blob;
  }
  return wheels;
}

}  // namespace ww::steps
