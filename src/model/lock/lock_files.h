// The recipes' locks over one run: read from their files, completed by answers, and written back.
#pragma once

#include "model/lock/lock.h"
#include "model/recipe/recipe.h"

namespace ww::lock {

struct LockPolicy {
  std::optional<fs::path> path;       // in place of the one beside the recipe
  bool frozen = false;                // --locked: ask the world nothing, and write nothing
  bool follow_refs = false;           // --update
  bool start_afresh = false;          // --upgrade
  bool keeps_unused = false;          // then, the entries that the run does not come to stay as they are
  std::vector<std::string> upgraded;  // --upgrade=NAME
  bool learn = false;                 // --learn
  bool offline = false;
  bool all_platforms = false;
  bool is_partial = false;  // the run leaves out a part of the recipe, or changes it
  // By recipe, in place of the files, which are then left alone.
  std::optional<std::map<std::string, Lock>> given;
  bool has_gaps = false;  // `given` is only for some of the steps, so `frozen` lets the others wait for ever
  // By recipe: what an upgrade is to arrive at, since a trial has passed with it.
  std::optional<std::map<std::string, Lock>> tried;
};

class LockFiles {
 public:
  LockFiles(const std::vector<recipe::Recipe>& recipes, LockPolicy policy);

  // By recipe. The run adds what its queries say.
  std::map<std::string, Answers>& answers() { return answers_; }

  // A plan uses the entries of `pinned`, and waits for `unanswered`. If frozen, throws Fault::input for those
  // that the recipe's file lacks.
  void note_use(const std::string& recipe, const Lock& pinned, const std::vector<Key>& unanswered);

  bool is_partial() const { return policy_.is_partial; }
  // The entries that this run has used.
  Lock used(const std::string& recipe) const;
  // Adds what is new. Entries that this run did not use stay, since another may: one with another --python.
  void save_additions();
  // Writes the used entries. It drops the others, but for those of other platforms and those that another run
  // has pinned meanwhile.
  void save_used_only();

 private:
  struct LockFile {
    fs::path path;
    Lock saved;                     // as this run last read or meant it; another may have added to it
    std::optional<Lock> forgotten;  // what the file holds in place of `saved`, after --upgrade
    Lock used;
  };

  static void write(LockFile& file, const Lock& lock);

  LockPolicy policy_;
  std::map<std::string, LockFile> files_;  // by recipe
  std::map<std::string, Answers> answers_;
};

}  // namespace ww::lock
