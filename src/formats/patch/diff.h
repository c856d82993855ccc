// Reads unified diffs as `diff -u`, `git diff` and `git format-patch` write them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace ww::patch {

// Lines keep their endings.
using Lines = std::vector<std::string_view>;

struct Hunk {
  std::size_t line = 0;   // of its "@@" in the diff
  std::size_t start = 0;  // where `before` is expected in the file, from 0
  Lines before;
  Lines after;
  bool has_leading_context = false;
  bool has_trailing_context = false;
};

struct FileChange {
  enum class Action : std::uint8_t { edit, create, remove, rename, copy };

  Action action = Action::edit;
  std::size_t line = 0;
  bool begins_commit = false;
  // As written, with any "a/" or "b/"; but a rename or copy names both plainly.
  std::string old_name;
  std::string new_name;
  std::string mode;  // git's, for the result: "100755"; empty if not given
  std::vector<Hunk> hunks;
};

// The result refers to `text`. Throws Fault::step, naming the line, for a damaged or binary diff.
std::vector<FileChange> parse_diff(std::string_view text);

Lines lines_of(std::string_view text);

}  // namespace ww::patch
