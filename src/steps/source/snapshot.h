// Copies a local source into the store. Steps are keyed by the copy and built from the copy, so an edit
// during a build cannot end up under the wrong key.
#pragma once

#include <mutex>

#include "core/engine/operation.h"
#include "net/git/checkout.h"
#include "steps/source/listing.h"

namespace ww::source {

// How a snapshot stands to its git checkout. It is in no key, so a commit that changes no file rebuilds
// nothing.
struct CheckoutState {
  std::optional<git::Head> head;
  std::vector<std::string> repositories;  // as in SourceListing
  std::vector<std::string> changed;       // tracked files that differ from the commit
  std::vector<std::string> ignored;       // files that were taken although git ignores them
  std::vector<std::string> untracked;

  // With "-dirty" after it if a file is changed or untracked. Empty if there is no commit.
  std::string recorded_commit() const;
};

// One local source over a whole run, in which it is planned several times and copied once.
class LocalSource {
 public:
  // `number` tells it from the recipe's others in keys, which hold no path of the host.
  LocalSource(Selection selection, std::size_t number, std::string label);

  const std::string& label() const { return label_; }
  std::size_t number() const { return number_; }
  const Selection& selection() const { return selection_; }
  // If it is a folder that belongs to a git checkout, that checkout's top.
  const std::optional<fs::path>& top() const { return top_; }
  // The same, even if nothing of the folder is committed yet, but only if it may hold files that a .gitignore
  // above it names.
  const std::optional<fs::path>& top_of_ignore_rules() const { return top_of_ignore_rules_; }
  // The way from one of these to the folder.
  std::string path_from(const fs::path& top) const;

  // Empty until the snapshot is taken.
  CheckoutState state() const;
  void set_state(CheckoutState state);

 private:
  Selection selection_;
  std::size_t number_;
  std::string label_;
  std::optional<fs::path> top_;
  std::optional<fs::path> top_of_ignore_rules_;
  mutable std::mutex mutex_;
  CheckoutState state_;
};

// Of the names, contents and executable bits in a snapshot. Unlike the tree's own digest, it is the same for
// another copy of the folder, whose files have other times.
std::string digest_of_source(const store::Tree& snapshot);

// Its output holds the folder's source files (see listing.h), or the one file that the selection names.
engine::OperationPtr snapshot_operation(LocalSource& source);

}  // namespace ww::source
