#include "steps/source/history.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "steps/source/patterns.h"

namespace ww::source {
namespace {

// Those of `paths` that lie below `folder`, relative to it.
std::set<std::string> paths_below(const std::string& folder, const std::vector<std::string>& paths) {
  const std::string start = folder.empty() ? "" : folder + '/';
  std::set<std::string> found;
  for (const std::string& path : paths) {
    if (path.starts_with(start)) found.insert(path.substr(start.size()));
  }
  return found;
}

// Patterns of .gitignore for these paths alone.
std::string exact_patterns(const std::set<std::string>& paths) {
  std::string patterns;
  for (const std::string& path : paths) {
    patterns += '/';
    for (const char letter : path) {
      if (contains("\\*?[ ", {&letter, 1})) patterns += '\\';
      patterns += letter == '\n' ? '?' : letter;
    }
    patterns += '\n';
  }
  return patterns;
}

void append_to(store::Tree& tree, const std::string& path, const std::string& text,
               const store::Store& store) {
  tree.add(path, store.put_entry(store.text_of(tree.find_file(path)) + text));
}

// `place` is a .git folder.
void list_uncommitted(store::Tree& tree, const std::string& place, const std::set<std::string>& changed,
                      const std::set<std::string>& untracked, const store::Store& store) {
  std::string listed;
  for (const std::string& path : changed) listed += path + '\0';
  append_to(tree, place + "/wheelworks-changed", listed, store);
  append_to(tree, place + "/wheelworks-untracked", exact_patterns(untracked), store);
}

// Some backends look for a .gitignore in the folders above their project, as git does.
store::Tree below_rule_files(const LocalSource& source, const fs::path& top,
                             const engine::StepContext& context) {
  const std::string inside = source.path_from(top);
  if (inside.empty()) return context.input(files_input);
  store::Tree tree;
  tree.graft(inside, context.input(files_input));
  for (const std::string& path : git::rule_files_above(top, inside))
    tree.add(path, store::TreeEntry::file(context.store.put_file(top / path)));
  return tree;
}

// The same state, with its paths relative to the checkout's top.
CheckoutState state_from_top(const LocalSource& source, const Cancellation& cancel) {
  CheckoutState state = source.state();
  const std::string inside = source.path_from(source.top().value());
  if (inside.empty()) return state;
  for (std::string& folder : state.repositories) folder = folder.empty() ? "" : path_in(inside, folder);
  for (auto* paths : {&state.changed, &state.untracked, &state.ignored}) {
    for (std::string& path : *paths) path = path_in(inside, path);
  }
  // The rest of the checkout is not in the source, but it too can make a version dirty.
  std::vector<std::string> outside = git::Checkout(*source.top(), cancel).changed_files();
  std::erase_if(outside, [&](const std::string& path) { return path.starts_with(inside + '/'); });
  drop_excluded({.folder = *source.top(), .own_files = source.selection().own_files}, outside);
  append(state.changed, outside);
  return state;
}

void add_repository(store::Tree& tree, const LocalSource& source, const CheckoutState& state,
                    const std::string& folder, const engine::StepContext& context) {
  const git::Checkout checkout(*source.top() / folder, context.cancel);
  const std::optional<git::Head> head = folder.empty() ? state.head : checkout.head();
  const git::History history = checkout.history(head.value_or(git::Head{}).commit);
  store::Tree dot_git = git::make_dot_git(checkout, history, context.store);

  // The user's own lists of what to ignore stay on the host.
  append_to(dot_git, "info/exclude", exact_patterns(paths_below(folder, state.ignored)), context.store);
  add_dot_git(tree, folder, dot_git, context.store, paths_below(folder, state.changed),
              paths_below(folder, state.untracked));
}

engine::Result add_local_history(const LocalSource& source, const engine::StepContext& context) {
  const CheckoutState state = state_from_top(source, context.cancel);
  store::Tree tree = below_rule_files(source, source.top().value(), context);
  for (const std::string& folder : state.repositories) add_repository(tree, source, state, folder, context);
  if (state.head && !state.changed.empty()) {
    context.tell(fmt::format(
        "the checkout has uncommitted changes: {} (a version from git may say so, and any date in "
        "it is that of SOURCE_DATE_EPOCH)",
        list_some(state.changed)));
  }
  return context.result_of(tree, false);
}

}  // namespace

void add_dot_git(store::Tree& tree, const std::string& folder, const store::Tree& dot_git,
                 const store::Store& store, const std::set<std::string>& changed,
                 const std::set<std::string>& untracked) {
  const std::string place = path_in(folder, ".git");
  tree.graft(place, dot_git);
  list_uncommitted(tree, place, changed, untracked, store);
}

void count_as_uncommitted(store::Tree& tree, const std::vector<std::string>& paths,
                          const store::Store& store) {
  std::vector<std::string> places;
  for (const auto& [path, entry] : tree.entries()) {
    if (path.ends_with(".git/wheelworks-changed")) places.push_back(parent_of(path));
  }
  // A path does no harm in the list that it does not belong in.
  for (const std::string& place : places) {
    const std::set<std::string> own = paths_below(parent_of(place), paths);
    list_uncommitted(tree, place, own, own, store);
  }
}

engine::OperationPtr add_ignore_rules_operation(const LocalSource& source) {
  const auto add = [&source](const engine::StepContext& context) {
    const store::Tree tree = below_rule_files(source, source.top_of_ignore_rules().value(), context);
    return context.result_of(tree, false);
  };
  return engine::make_operation("add ignore rules", {}, add, engine::reads_host);
}

engine::OperationPtr add_local_history_operation(const LocalSource& source) {
  return engine::make_operation("add local history", {},
                                std::bind_front(add_local_history, std::cref(source)), engine::reads_host);
}

}  // namespace ww::source
