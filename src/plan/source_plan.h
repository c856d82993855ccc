// The steps that turn a recipe's `source` and `files` into trees.
//
// Each download is recorded among the files of a lock entry, which is how `mirrors export` finds it.
#pragma once

#include "plan/builder.h"

namespace ww::recipe {
struct Source;
struct Download;
struct GitSource;
}  // namespace ww::recipe

namespace ww::plan {

struct PlannedSource {
  StepId tree{};                              // the query that stands in for it, until it is resolved
  std::optional<recipe::PinnedFile> archive;  // if it comes from one that the lock pins
  std::optional<recipe::PinnedCommit> commit;
  std::string url;  // without credentials; empty for one that is local or from an index
  bool resolved = true;
  std::string subdir;
  // With a .git, if its builds ask git; or else the query that is to tell.
  std::optional<StepId> with_history;
  std::string path_in_history;    // of the files of `tree`
  bool may_miss_history = false;  // it has one on the host, and nobody has said whether builds need it
};

// What the lock remembers of the question that a download asks.
std::vector<std::string> download_question(const recipe::Download& download);

// The origins that are planned elsewhere.
struct SourceHooks {
  std::function<PlannedSource()> pypi;  // the unpacked sdist
  std::function<PlannedSource()> path;  // the snapshot
};

// `label` ("source", "libyaml source") names the lock entry, and the steps are named after it.
PlannedSource plan_source(Builder& builder, const std::string& label, const recipe::Source& source,
                          const SourceHooks& hooks);

// A step whose output is the tree of a `git` source with its .git.
StepId plan_git_history(Builder& builder, const std::string& label, const recipe::GitSource& source,
                        const PlannedSource& planned);

// A step whose output is the unpacked form of the one file in the output of `archive`.
StepId plan_unpack(Builder& builder, const std::string& label, StepId archive);

// A step whose output holds each download under its file name, as Bazel's --distdir wants them.
StepId plan_files(Builder& builder, const std::string& label, const std::vector<recipe::Download>& downloads);

}  // namespace ww::plan
