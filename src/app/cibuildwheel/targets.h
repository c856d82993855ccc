// Which of a release's builds a run makes, and with the settings of which job.
#pragma once

#include <list>

#include "app/cibuildwheel/generated_recipe.h"
#include "app/cibuildwheel/metadata.h"
#include "app/cibuildwheel/selection.h"

namespace ww::cibuildwheel {

class Targets {
 public:
  // Without `release_jobs`, they are those of the project's own settings. Notes the builds that it leaves
  // out.
  Targets(const std::vector<Job>& release_jobs, const Files& files, const Metadata& metadata,
          const RecipeRequest& request, Notes& notes);
  Targets(const Targets&) = delete;
  Targets& operator=(const Targets&) = delete;

  // One build may be there several times, if several jobs make it.
  const std::vector<Target>& all() const { return targets_; }
  // The identifiers of those that are due and cannot be built.
  const std::vector<std::string>& impossible() const { return impossible_; }
  // Whether nothing at all was asked for, so that a recipe may follow its image's Pythons.
  bool are_defaults() const { return are_defaults_; }

 private:
  const ConfiguredJob& configure(Job job);
  std::vector<Target> targets_of(const ConfiguredJob& job,
                                 const std::vector<std::string>& architectures = {});
  std::vector<std::string> wanted_architectures(const ConfiguredJob& own);
  void add_release(const std::vector<Job>& release_jobs, const std::vector<std::string>& architectures);
  void add_what_the_release_lacks(const std::vector<Job>& release_jobs,
                                  const std::vector<std::string>& architectures);
  void leave_out();

  const Files& files_;
  const Metadata& metadata_;
  const RecipeRequest& request_;
  Notes& notes_;
  std::list<ConfiguredJob> jobs_;
  std::vector<Target> whole_release_;
  std::vector<Target> targets_;
  std::vector<std::string> impossible_;
  std::vector<std::string> other_architectures_;  // that only --all-platforms builds
  bool are_defaults_ = false;
};

}  // namespace ww::cibuildwheel
