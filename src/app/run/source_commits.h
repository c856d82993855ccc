// Finds and sets the commit of a source, whether the recipe names a repository or a git
// checkout.
#pragma once

#include <algorithm>

#include "model/lock/key.h"
#include "model/recipe/recipe.h"
#include "net/fetch/fetcher.h"
#include "net/git/reader.h"
#include "reporting/report/run.h"

namespace ww::run {

// The sources of a recipe::Variant, which may be const: its own, its libraries' and its steps'.
auto sources_of(auto& variant) {
  std::vector<decltype(&*variant.source)> sources;
  const auto add = [&](auto& owner) {
    if (owner.source) sources.push_back(&*owner.source);
  };
  add(variant);
  std::ranges::for_each(variant.libraries, add);
  std::ranges::for_each(variant.steps, add);
  return sources;
}

class SourceCommits {
 public:
  SourceCommits(const recipe::Recipe& recipe, const recipe::Variant& variant);
  // For the source that a step was built from. Its recipe must be among `recipes`.
  static SourceCommits of_step(const std::vector<recipe::Recipe>& recipes, const engine::StepInfo& step);

  // The key of the source's entry in the lock, if the source is a repository.
  const std::optional<lock::Key>& entry() const { return entry_; }
  // Empty if the run recorded none.
  std::string commit_in(const report::Run& run) const;
  bool was_dirty_in(const report::Run& run) const { return recorded_in(run).ends_with("-dirty"); }
  // Empty if the two runs built the same commit, and nothing if the repository no longer knows them.
  std::optional<std::vector<git::Commit>> between(const report::Run& before, const report::Run& after,
                                                  const fetch::Fetcher& fetcher,
                                                  const Cancellation& cancel) const;
  // Whether the source is a git checkout that the run built as committed, and that now holds something else.
  bool has_checkout_moved_since(const report::Run& run) const;
  bool shares_checkout_with(const SourceCommits& other) const;
  // The folder of a `path` source in the same checkout, from its top. Nothing for any other source.
  std::optional<std::string> folder_of(const recipe::Source& source) const;
  // Has the recipe build that commit, also for the libraries and steps whose sources lie in the same
  // checkout. A git checkout is only read, as a repository.
  void set_commit(std::vector<recipe::Recipe>& recipes, const std::string& commit) const;

 private:
  std::string recorded_in(const report::Run& run) const;

  std::string recipe_;
  std::string label_;
  std::optional<lock::Key> entry_;
  std::optional<recipe::GitSource> repository_;
  std::optional<std::string> within_;  // the source's folder, in a git checkout
  std::vector<std::string> folders_;   // those of all the record's sources in that checkout
};

}  // namespace ww::run
