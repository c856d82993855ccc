#include "exec/planner/trees.h"

#include <fmt/core.h>

#include "core/base/text.h"

namespace ww::planner {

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

engine::OperationPtr merge_operation(Clash clash) {
  return engine::make_operation("merge",
                                {{"on a clash", clash == Clash::is_error ? "fail" : "take the later"}},
                                [clash](const engine::StepContext& context) -> engine::Result {
                                  return context.result_of(merge_inputs(context, clash));
                                });
}

engine::OperationPtr subtree_operation(const std::string& folder) {
  return engine::make_operation(
      "subtree", {{"folder", folder}}, [folder](const engine::StepContext& context) {
        return context.result_of(merge_inputs(context, Clash::is_error).subtree(folder));
      });
}

engine::OperationPtr graft_operation(const std::string& folder) {
  return engine::make_operation("graft", {{"folder", folder}}, [folder](const engine::StepContext& context) {
    store::Tree tree;
    tree.graft(folder, context.input(context.inputs.begin()->first));
    return context.result_of(tree, false);
  });
}

engine::OperationPtr failing_operation(const std::string& message, const std::string& hint) {
  return engine::make_operation(
      "fail", {{"message", message}},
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

constexpr const char* answer_name = "answer";

engine::Result answer(const store::Store& store, const lock::Entry& entry) {
  store::Tree tree;
  tree.add(answer_name, store.put_entry(lock::format_lock({.entries = {{lock::Key{}, entry}}})));
  return {.output = store.put_tree(tree)};
}

lock::Entry read_answer(const store::Store& store, const Digest& output) {
  const std::string text = store.read_blob(store.read_tree(output).entries().at(answer_name).blob.digest);
  return lock::parse_lock(text, answer_name).entries.at({});
}

}  // namespace ww::planner
