// The recipes' locks over one run: read from their files, completed by answers, and written back.
#pragma once

#include "plan/plan.h"
#include "recipe/recipe.h"

namespace ww::cli {

struct LockPolicy {
  std::optional<fs::path> path;  // in place of the one beside the recipe
  bool frozen = false;           // --locked: ask the world nothing, and write nothing
  bool follow_refs = false;      // --update
  bool start_afresh = false;     // --upgrade
};

class LockFiles {
 public:
  LockFiles(const std::vector<recipe::Recipe>& recipes, LockPolicy policy);

  const std::map<std::string, plan::Answers>& answers() const { return answers_; }
  std::vector<fs::path> paths() const;

  // Notes the entries that the plan uses. If frozen, throws Fault::input for any that a file lacks.
  void take_plan(const plan::Plan& plan);
  void take_answer(const plan::Query& query, recipe::LockEntry answer);

  // The entries that this run has used.
  const recipe::Lock& used(const std::string& recipe) const { return files_.at(recipe).used; }
  // Adds what is new. Entries that this run did not use stay, since another may: one with another --python.
  void save_additions();
  // Writes the used entries and no others.
  void save_used_only();

 private:
  struct LockFile {
    fs::path path;
    recipe::Lock saved;
    recipe::Lock used;
  };

  static void write(LockFile& file, const recipe::Lock& lock);

  LockPolicy policy_;
  std::map<std::string, LockFile> files_;  // by recipe
  std::map<std::string, plan::Answers> answers_;
};

}  // namespace ww::cli
