// Plans the steps that turn any kind of `source` into a tree.
#pragma once

#include <list>
#include "steps/builder/builder.h"
#include "steps/source/remote_source.h"
#include "steps/source/snapshot.h"

namespace ww::source {

// A run's local sources. They outlast the plans that name them, since a snapshot is taken once in a run.
class LocalSources {
 public:
  explicit LocalSources(OwnFiles own_files) : own_files_(std::move(own_files)) {}

  // `label` is the source's in the recipe: "source", "libyaml source". Those that select alike share a
  // snapshot.
  LocalSource& find(const std::string& recipe, const std::string& label, Selection selection);

  // What snapshots of that folder leave out as wheelworks' own, as patterns. One for a single file is its
  // path.
  std::vector<std::string> own_files_in(const fs::path& source) const;

  // Of the recipe's own source, if that is a folder in a git checkout and its snapshot has been taken.
  // Uncommitted files count also in the recipe's other sources in that checkout.
  CheckoutState state_of(const recipe::Recipe& recipe) const;

 private:
  OwnFiles own_files_;
  std::map<std::pair<std::string, std::string>, LocalSource*> by_label_;
  std::map<std::string, std::list<LocalSource>> by_recipe_;
};

// `owner` is the library or step that it belongs to; empty for the recipe's own.
// `scripts` is the text of those that will run in it, which may compare the times of files.
PlannedSource plan_source(const builder::Builder& builder, LocalSources& locals, const std::string& owner,
                          const recipe::Source& source, const std::string& scripts);
// A step whose output holds the one file of a `url` or `path` source, as it is. May throw
// planner::Unanswered.
StepId plan_packed(const builder::Builder& builder, LocalSources& locals, const std::string& owner,
                   const recipe::Source& source);

// The text of these scripts and of the options' own.
std::string scripts_of(std::initializer_list<const recipe::Template*> scripts,
                       const recipe::StepOptions& options);

// Gives the step a private copy as $SOURCE, and starts it in the project's folder.
void work_in_source(const builder::Builder& builder, script::ScriptStep& step, const PlannedSource& source);

// The source whose commit a library or step sees: its `own` if that comes from git, or else the recipe's.
PlannedSource source_of_commit(const std::optional<recipe::Source>& own, const PlannedSource& planned,
                               const PlannedSource& main);

// Tells a project that takes its version from git what `source.version` says.
void offer_version(script::ScriptStep& step, const std::string& project_name, const std::string& version);

}  // namespace ww::source
