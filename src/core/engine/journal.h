// The Journal stores each step's last run: its keys, for `why`, and its duration, for the scheduler. The
// journal is only advice, so it lives in the cache and a lost or damaged one costs nothing.
#pragma once

#include <set>

#include "core/engine/events.h"
#include "core/store/store.h"

namespace ww::engine {

struct JournalEntry {
  Digest key;
  std::optional<Digest> earlier_key;  // the one before it that differed
  double seconds = 0;                 // when it last really ran
  bool failed = false;

  bool operator==(const JournalEntry&) const = default;
};

class Journal {
 public:
  // Two checkouts of one recipe may share a cache, so each recipe's path is part of its journal's name.
  Journal(const store::Store& store, std::vector<RecipeInfo> recipes)
      : store_(store), recipes_(std::move(recipes)) {}

  const JournalEntry* find(const StepInfo& step);
  void record(const StepInfo& step, const Outcome& outcome);
  void save();

 private:
  using Entries = std::map<std::string, JournalEntry>;

  Entries& entries_of(const std::string& recipe);
  fs::path path_of(const std::string& recipe) const;

  const store::Store& store_;
  std::vector<RecipeInfo> recipes_;
  std::map<std::string, Entries> by_recipe_;
  std::set<std::string> unsaved_;
};

}  // namespace ww::engine
