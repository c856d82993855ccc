// The steps that turn a `url` source, and `files`, into trees, and the operations that unpack any source,
// leave files out and patch it.
//
// Each download is recorded among the files of a lock entry, which is how `mirrors export` finds it.
#pragma once

#include "exec/planner/pinned_files.h"
#include "exec/planner/planner.h"
#include "net/fetch/fetcher.h"

namespace ww::source {

struct PlannedSource {
  StepId tree{};                            // a placeholder, until it is resolved
  std::optional<lock::PinnedFile> archive;  // if it comes from one that the lock pins
  std::optional<lock::PinnedCommit> commit;
  std::string url;  // without credentials; empty for one that is local or from an index
  bool resolved = true;
  std::string subdir;
  // The files as they lie in their git checkout: below the .gitignore files of the folders above, and with
  // its .git if `has_git`.
  std::optional<StepId> with_history;
  std::string path_in_history;  // of the files of `tree`
  bool has_git = false;
  bool commits_edits = false;  // `git archive HEAD` is to give the files as they are, patched and edited
  std::vector<std::string> published_modules;  // with `like_published`

  StepId resolved_tree() const { return resolved ? tree : throw planner::Unanswered(tree); }
};

// What the lock remembers of the question that a download asks.
std::vector<std::string> download_question(const recipe::Download& download);

// Without a subject, the title is the verb and the label: "unpack libyaml source".
engine::StepInfo info_for(const planner::Planner& planner, const std::string& verb, const std::string& label,
                          const std::string& subject = {});

// It throws planner::Unanswered until the lock has `key`. Its steps are named after it, as in
// "fetch libyaml source". The tree of a download holds the file as it came.
PlannedSource plan_download(planner::Planner& planner, const lock::Key& key,
                            const recipe::Download& download);

// A step whose output is the unpacked form of the one file in the output of `archive`.
StepId plan_unpack(planner::Planner& planner, const std::string& label, StepId archive);

// A step whose output holds each download under its file name, as Bazel's --distdir wants them.
StepId plan_files(planner::Planner& planner, const std::string& owner,
                  const std::vector<recipe::Download>& downloads);

enum class Matches : std::uint8_t { stay, go };
// Its output is its one input, with only the paths that match or without them (see source/patterns.h).
engine::OperationPtr filter_operation(const std::vector<std::string>& patterns, Matches matches);

// The input of plan_unpack(): a tree with one file.
inline const std::string archive_input = "archive";

// The archive's contents without a sole top folder, or the file itself if it is no archive.
store::Tree unpack_input(const planner::Services& services, const engine::StepContext& context);
engine::Result unpacked_source(const store::Tree& tree, const store::Store& store);

engine::OperationPtr patch_operation(const std::vector<recipe::Patch>& patches);

}  // namespace ww::source
