#include "formats/patch/apply.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "formats/patch/diff.h"

namespace ww::patch {
namespace {

using store::Tree;
using store::TreeEntry;
using Action = FileChange::Action;

constexpr const char* refresh_hint = "make the patch again from this version of the source, or drop it";

bool matches_at(const Lines& file, std::size_t at, const Lines& wanted) {
  return at <= file.size() && wanted.size() <= file.size() - at &&
         std::equal(wanted.begin(), wanted.end(), file.begin() + static_cast<std::ptrdiff_t>(at));
}

// The match nearest to `expected` that is not before `least`.
std::optional<std::size_t> locate(const Lines& file, const Hunk& hunk, std::size_t expected,
                                  std::size_t least) {
  const auto fits = [&](std::size_t at) { return at >= least && matches_at(file, at, hunk.before); };
  const auto only = [&](std::size_t at) { return fits(at) ? std::optional(at) : std::nullopt; };
  if (hunk.before.empty()) return only(expected);
  // Context on one side only means that the file ends on the other.
  if (hunk.has_leading_context && !hunk.has_trailing_context) return only(file.size() - hunk.before.size());
  if (hunk.has_trailing_context && !hunk.has_leading_context && hunk.start == 0) return only(0);
  expected = std::min(expected, file.size());
  for (std::size_t distance = 0; distance <= file.size(); ++distance) {
    if (fits(expected + distance)) return expected + distance;
    if (distance <= expected && fits(expected - distance)) return expected - distance;
  }
  return std::nullopt;
}

std::string explain_misfit(const Lines& file, const Hunk& hunk) {
  if (!hunk.after.empty() &&
      std::search(file.begin(), file.end(), hunk.after.begin(), hunk.after.end()) != file.end()) {
    return "the source has this change already";
  }
  const auto is_crlf = [](const Lines& lines) { return !lines.empty() && lines.front().ends_with("\r\n"); };
  if (!hunk.before.empty() && is_crlf(hunk.before) != is_crlf(file)) {
    return is_crlf(file) ? "the file has CRLF line endings and the patch has not"
                         : "the patch has CRLF line endings and the file has not";
  }
  for (const std::string_view line : hunk.before) {
    if (!contains(file, line)) {
      return fmt::format("the file has no line '{}'", trim(line.substr(0, 100)));
    }
  }
  return "its lines are not there in this order";
}

std::string apply_hunks(std::string_view content, const FileChange& change, const std::string& path) {
  const Lines file = lines_of(content);
  std::string result;
  std::size_t done = 0;
  std::size_t drift = 0;  // wraps around for a hunk that moved up
  for (const Hunk& hunk : change.hunks) {
    const auto at = locate(file, hunk, hunk.start + drift, done);
    if (!at) {
      throw Error(Fault::step,
                  fmt::format("line {}: this hunk does not apply to {}: {}", hunk.line, path,
                              explain_misfit(file, hunk)),
                  refresh_hint);
    }
    drift = *at - hunk.start;
    for (; done < *at; ++done) result += file[done];
    for (const std::string_view line : hunk.after) result += line;
    done += hunk.before.size();
  }
  for (; done < file.size(); ++done) result += file[done];
  return result;
}

std::string strip_name(const std::string& name, bool strip) {
  return fs::path(strip ? name.substr(name.find('/') + 1) : name).lexically_normal();
}

bool names_plainly(const FileChange& change) {
  return change.action == Action::rename || change.action == Action::copy;
}

bool needs_whole_names(const Tree& tree, const std::vector<FileChange>& changes) {
  return std::ranges::any_of(changes, [&](const FileChange& change) {
    if (names_plainly(change)) return false;
    const std::string& name = change.action == Action::remove ? change.old_name : change.new_name;
    if (!contains(name, "/")) return true;
    return change.action != Action::create && tree.find(strip_name(name, true)) == nullptr &&
           tree.find(strip_name(name, false)) != nullptr;
  });
}

class Patcher {
 public:
  Patcher(const store::Store& store, Tree tree, bool strip)
      : store_(store), tree_(std::move(tree)), strip_(strip) {}

  Tree apply_all(const std::vector<FileChange>& changes) {
    for (const FileChange& change : changes) {
      if (change.begins_commit) before_commit_ = tree_;
      apply(change);
    }
    return std::move(tree_);
  }

 private:
  [[noreturn]] static void fail(const FileChange& change, const std::string& what) {
    throw Error(Fault::step, fmt::format("line {}: {}", change.line, what), refresh_hint);
  }

  std::pair<std::string, std::string> paths_of(const FileChange& change) const {
    if (names_plainly(change)) return {change.old_name, change.new_name};
    const std::string old_path = strip_name(change.old_name, strip_);
    const std::string new_path = strip_name(change.new_name, strip_);
    // Only one name of `diff -u x.orig x` is in the source.
    const bool use_old =
        change.action == Action::remove ||
        (change.action == Action::edit && tree_.find(new_path) == nullptr && tree_.find(old_path) != nullptr);
    return use_old ? std::pair(old_path, old_path) : std::pair(new_path, new_path);
  }

  TreeEntry existing(const FileChange& change, const std::string& path) const {
    // git makes a copy from the file as it was before the commit.
    const TreeEntry* entry = (change.action == Action::copy ? before_commit_ : tree_).find(path);
    if (entry == nullptr || entry->is_folder()) fail(change, fmt::format("the source has no file {}", path));
    if (entry->is_symlink() && !change.hunks.empty() && change.mode != "120000") {
      fail(change, fmt::format("{} is a symlink; patch the file that it points to", path));
    }
    return *entry;
  }

  void apply(const FileChange& change) {
    const auto [from, to] = paths_of(change);
    if (change.mode == "160000") fail(change, "a patch cannot change a submodule");
    const bool creates = change.action == Action::create;
    TreeEntry entry = creates ? TreeEntry::file({}) : existing(change, from);
    if ((creates || names_plainly(change)) && tree_.find(to) != nullptr) {
      fail(change, fmt::format("the source already has {}", to));
    }
    std::string content = entry.target;
    if (entry.is_file() && !creates) content = store_.read_blob(entry.blob.digest);
    content = apply_hunks(content, change, from);

    if (change.action == Action::remove || change.action == Action::rename) remove(from);
    if (change.action == Action::remove) {
      if (!content.empty()) fail(change, fmt::format("{} holds more than the patch removes", from));
    } else if (change.mode == "120000" || (change.mode.empty() && entry.is_symlink())) {
      tree_.add(to, TreeEntry::symlink(content));
    } else {
      const bool executable =
          change.mode.empty() ? entry.kind == TreeEntry::Kind::executable : change.mode.ends_with("755");
      tree_.add(to, store_.put_entry(content, executable));
    }
  }

  // Folders that this leaves empty go too.
  void remove(const std::string& path) {
    tree_.erase(path);
    for (fs::path folder = fs::path(path).parent_path(); !folder.empty(); folder = folder.parent_path()) {
      if (tree_.has_entries_below(folder)) return;
      tree_.erase(folder);
    }
  }

  const store::Store& store_;
  Tree tree_;
  Tree before_commit_;
  bool strip_;
};

}  // namespace

Tree apply(const store::Store& store, const Tree& tree, std::string_view diff) {
  const std::vector<FileChange> changes = parse_diff(diff);
  if (changes.empty()) {
    throw Error(Fault::step, "it is not a unified diff", "make it with `git diff` or `diff -ruN`");
  }
  Tree patched = Patcher(store, tree, !needs_whole_names(tree, changes)).apply_all(changes);
  if (patched == tree) throw Error(Fault::step, "it changes nothing", refresh_hint);
  return patched;
}

}  // namespace ww::patch
