#include "steps/source/listing.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/host.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "net/git/checkout.h"
#include "steps/source/leftovers.h"
#include "steps/source/patterns.h"

namespace ww::source {
namespace {

bool is_at_or_below(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

// The selection's own files and `exclude`, relative to its folder.
class Exclusions {
 public:
  explicit Exclusions(const Selection& selection) : patterns_(selection.exclude) {
    const fs::path root = fs::canonical(selection.folder);
    const auto locate = [&](const fs::path& path) -> std::optional<std::string> {
      std::error_code unreadable;
      const fs::path inside =
          (fs::weakly_canonical(path, unreadable) / "").parent_path().lexically_relative(root);
      if (inside.empty() || *inside.begin() == "..") return std::nullopt;
      return inside == "." ? "" : inside.native();
    };
    for (const fs::path& path : selection.own_files.files) {
      if (const std::optional<std::string> inside = locate(path)) files_.insert(*inside);
    }
    for (const OutputFolder& folder : selection.own_files.folders) {
      if (const std::optional<std::string> inside = locate(folder.path))
        folders_.emplace_back(*inside, &folder);
    }
  }

  bool cover_tracked(std::string_view path) const {
    return files_.contains(path) || matches_any_path(patterns_, path);
  }

  bool cover_untracked(std::string_view path) const {
    return cover_tracked(path) || std::ranges::any_of(folders_, [&](const auto& each) {
             const auto& [place, folder] = each;
             if (!place.empty() && !is_at_or_below(path, place)) return false;
             if (!place.empty() && folder->is_dedicated) return true;
             const std::string rest(path.substr(std::min(path.size(), place.empty() ? 0 : place.size() + 1)));
             return !rest.empty() &&
                    (folder->files.contains(rest) || matches_any_path(folder->patterns, rest));
           });
  }

 private:
  const std::vector<std::string>& patterns_;
  std::set<std::string, std::less<>> files_;
  std::vector<std::pair<std::string, const OutputFolder*>>
      folders_;  // by their place; "" is the source itself
};

class Lister {
 public:
  Lister(const Selection& selection, const Cancellation& cancel)
      : selection_(selection),
        root_(fs::canonical(selection.folder)),
        top_(git::top_of_checkout(root_)),
        cancel_(cancel),
        exclusions_(selection),
        leftovers_(root_, selection.subdir),
        named_(selection.include) {
    takes_ignored_ = std::erase_if(named_, [](const std::string& pattern) {
                       return pattern == "*" || pattern == "**";
                     }) > 0;
  }

  SourceListing list() {
    // Git lists nothing for a folder that an enclosing checkout ignores.
    if (!top_ || !add_from_git("")) add_contents("", Tracking::untracked);
    for (std::size_t done = 0; done < files().size();) {
      const std::size_t count = files().size();
      take_stamps(done);
      for (; done < count; ++done) follow_if_it_leaves(done);
    }
    tidy();
    warn();
    Hasher all;
    all.update(staged_.finish().hex());
    for (const ListedFile& file : files())
      all.update(file.path + '\0' + static_cast<char>(file.tracking) + std::string(file.stamp.bytes()));
    listing_.digest = all.finish();
    return std::move(listing_);
  }

 private:
  std::vector<ListedFile>& files() { return listing_.files; }

  bool add_from_git(const std::string& folder) {
    const git::Checkout checkout(root_ / folder, cancel_);
    std::string listed;
    std::string ignored;
    parallel_for(2, 2, [&](std::size_t half) {
      if (half == 0) {
        listed = checkout.read({"ls-files", "-z", "--stage", "--others", "-t", "--exclude-standard"});
      } else {
        ignored =
            checkout
                .try_read({"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"})
                .value_or("");
      }
    });
    if (listed.empty()) return false;
    listing_.repositories.push_back(folder);
    staged_.update(listed);
    // "? path", or "H mode object stage<tab>path".
    for (std::string_view rest = listed; const auto record = split_once(rest, {"\0", 1});
         rest = record->second) {
      const std::string_view line = record->first;
      if (line.starts_with('?')) {
        add_other(path_in(folder, line.substr(2)), Tracking::untracked);
        continue;
      }
      std::string path = path_in(folder, line.substr(line.find('\t') + 1));
      if (exclusions_.cover_tracked(path)) continue;
      if (line.substr(2).starts_with("160000")) {
        add_submodule(path);
      } else {
        files().push_back({.path = std::move(path), .tracking = Tracking::tracked});
      }
    }
    for (const std::string& path : git::split_records(ignored))
      add_other(path_in(folder, path), Tracking::ignored);
    return true;
  }

  void add_submodule(const std::string& path) {
    if (git::is_top_of_checkout(root_ / path) && add_from_git(path)) return;
    if (list_folder(root_ / path).empty()) absent_submodules_.insert(path);
    add_contents(path, Tracking::untracked);
  }

  // For a path that git names, whose folders have not been judged.
  void add_other(std::string path, Tracking tracking) {
    if (path.ends_with('/')) path.pop_back();
    add(path, tracking, lies_in_leftover(parent_of(path)));
  }

  bool lies_in_leftover(const std::string& folder) {
    if (folder.empty() || is_at_or_below(selection_.subdir, folder)) return false;
    if (const auto known = judged_.find(folder); known != judged_.end()) return known->second;
    return judged_[folder] = lies_in_leftover(parent_of(folder)) || leftovers_.is_leftover(folder, true);
  }

  // What is `unwanted` is taken only if a pattern names it.
  void add(const std::string& path, Tracking tracking, bool unwanted) {
    if (is_named(path, {".git"}) || exclusions_.cover_untracked(path)) return;
    std::error_code vanished;
    const bool is_folder = fs::is_directory(fs::symlink_status(root_ / path, vanished));
    const bool is_ignored = tracking == Tracking::ignored;
    const bool is_leftover =
        !unwanted && !is_at_or_below(selection_.subdir, path) && leftovers_.is_leftover(path, is_folder);
    unwanted = unwanted || is_leftover || (is_ignored && leftovers_.is_clutter(path));
    if (is_ignored && !unwanted && ::access((root_ / path).c_str(), R_OK) != 0 && errno == EACCES) {
      unreadable_.insert(path);
    } else if (is_folder) {
      add_folder(path, tracking, unwanted);
    } else if ((!unwanted && (!is_ignored || takes_ignored_)) || matches_any_path(named_, path)) {
      files().push_back({.path = path, .tracking = tracking});
    } else if (!unwanted) {
      ignored_.insert(path);
    }
  }

  void add_folder(const std::string& path, Tracking tracking, bool unwanted) {
    // A name at any depth, such as *.so, is not meant to reach into a virtual environment.
    const auto reaches = [&](const std::string& pattern) {
      return unwanted && !contains(pattern, "/") ? matches_path(pattern, path)
                                                 : may_match_below(pattern, path);
    };
    const bool is_needed = std::ranges::any_of(named_, reaches) ||
                           (!unwanted && (tracking != Tracking::ignored || takes_ignored_));
    // A few names are enough for the warning.
    constexpr std::size_t most_named = 20;
    if (!is_needed && (unwanted || ignored_.size() >= most_named)) return;
    const bool is_taken_whole = !unwanted && (tracking == Tracking::untracked || takes_ignored_);
    if (is_taken_whole && git::is_top_of_checkout(root_ / path) && add_from_git(path)) return;
    add_contents(path, tracking, unwanted);
  }

  void add_contents(const std::string& folder, Tracking tracking, bool unwanted = false) {
    cancel_.check();
    const std::vector<std::string> names = list_folder(root_ / folder);
    if (names.empty() && !folder.empty() && tracking == Tracking::untracked && !unwanted)
      files().push_back({.path = folder});
    for (const std::string& name : names) add(path_in(folder, name), tracking, unwanted);
  }

  void take_stamps(std::size_t first) {
    const File root(root_, O_RDONLY | O_DIRECTORY);
    in_batches(files().size() - first, [&](std::size_t offset) {
      ListedFile& file = files()[first + offset];
      struct stat status{};
      if (::fstatat(root.fd(), file.path.c_str(), &status, file.is_followed ? 0 : AT_SYMLINK_NOFOLLOW) == 0) {
        file.stamp = Stamp::of(status);
      } else if (errno != ENOENT && errno != ENOTDIR) {
        throw_errno("examine", (root_ / file.path).native());
      }
    });
  }

  // What lies behind the link is listed under the link's own path, through which it can be read.
  void follow_if_it_leaves(std::size_t index) {
    const ListedFile link = files()[index];
    if (!S_ISLNK(link.stamp.mode)) return;
    std::error_code error;
    const fs::path text = fs::read_symlink(root_ / link.path, error);
    const auto holds_link = [&](const std::string& folder) { return link.path.starts_with(folder + '/'); };
    const auto within = std::find_if(listing_.followed.rbegin(), listing_.followed.rend(), holds_link);
    const std::size_t base = within == listing_.followed.rend() ? 0 : within->size() + 1;
    if (error || !leaves_tree(link.path.substr(base), text)) return;

    const fs::path target = fs::canonical(root_ / link.path, error);
    if (error || !is_at_or_below(target.native(), top_.value_or(root_).native()) ||
        contains(target.native() + "/", "/.git/") || would_loop(link.path, target)) {
      stray_links_.insert(fmt::format("{} -> {}", link.path, text.native()));
      return;
    }
    files()[index].stamp = {};
    listing_.followed.push_back(link.path);
    if (!fs::is_directory(target)) {
      const bool is_ignored = top_ && !git::Checkout(target.parent_path(), cancel_)
                                           .try_read({"ls-files", "--others", "--ignored",
                                                      "--exclude-standard", "--", target.filename()})
                                           .value_or("")
                                           .empty();
      if (is_ignored && !takes_ignored_ && !matches_any_path(named_, link.path)) {
        ignored_.insert(link.path);
      } else {
        files().push_back({.path = link.path,
                           .tracking = is_ignored ? Tracking::ignored : link.tracking,
                           .is_followed = true});
      }
      return;
    }
    const std::size_t repositories = listing_.repositories.size();
    if (!top_ || !add_from_git(link.path))
      add_contents(link.path, top_ ? Tracking::ignored : Tracking::untracked);
    listing_.repositories.resize(repositories);
  }

  bool would_loop(std::string path, const fs::path& target) const {
    while (!path.empty()) {
      path = parent_of(path);
      if (is_at_or_below(fs::canonical(root_ / path).native(), target.native())) return true;
    }
    return false;
  }

  void tidy() {
    std::erase_if(files(), [](const ListedFile& file) { return file.stamp.mode == 0; });
    if (!std::ranges::is_sorted(files(), {}, &ListedFile::path))
      std::ranges::stable_sort(files(), {}, &ListedFile::path);
    files().erase(std::ranges::unique(files(), {}, &ListedFile::path).begin(), files().end());
  }

  void warn() {
    const auto say = [&](const char* kind, const std::set<std::string>& paths, std::string_view what,
                         std::string_view cure) {
      if (paths.empty()) return;
      const std::vector<std::string> names(paths.begin(), paths.end());
      listing_.warnings.push_back(
          {kind, join(names, ", "), fmt::format("{}: {} ({})", what, list_some(names), cure)});
    };
    const char* const choose = "`source.include` takes such files, and `source.exclude` silences this";
    say("ignored-files", ignored_, "left out because git ignores them", choose);
    say("unreadable-files", unreadable_, "left out because they cannot be read",
        "`source.exclude` silences this");
    say("absent-submodules", absent_submodules_, "submodules that are not checked out",
        "run `git submodule update --init --recursive`");
    say("stray-symlinks", stray_links_, "symlinks that lead to nothing in the sandbox",
        "a link is followed only within its git checkout");
    std::set<std::string> unused;
    for (const std::string& pattern : named_) {
      if (std::ranges::none_of(files(),
                               [&](const ListedFile& file) { return matches_path(pattern, file.path); }))
        unused.insert(pattern);
    }
    say("unused-patterns", unused, "patterns of `source.include` that match no file",
        "they are relative to `source.path`");
  }

  const Selection& selection_;
  fs::path root_;
  std::optional<fs::path> top_;
  const Cancellation& cancel_;
  Exclusions exclusions_;
  Leftovers leftovers_;
  std::vector<std::string> named_;  // `include`, without a bare `*`
  bool takes_ignored_ = false;
  std::map<std::string, bool> judged_;
  Hasher staged_;
  SourceListing listing_;
  // What is to be warned of.
  std::set<std::string> ignored_;
  std::set<std::string> unreadable_;
  std::set<std::string> absent_submodules_;
  std::set<std::string> stray_links_;
};

}  // namespace

Stamp Stamp::of(const struct stat& status) {
  const auto nanoseconds = [](const timespec& time) {
    return static_cast<std::int64_t>((static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000U) +
                                     static_cast<std::uint64_t>(time.tv_nsec));
  };
  return {.mode = status.st_mode,
          .size = status.st_size,
          .inode = status.st_ino,
          .modified = nanoseconds(status.st_mtim),
          .changed = nanoseconds(status.st_ctim)};
}

SourceListing list_source(const Selection& selection, const Cancellation& cancel) {
  return Lister(selection, cancel).list();
}

void drop_excluded(const Selection& selection, std::vector<std::string>& paths) {
  const Exclusions exclusions(selection);
  std::erase_if(paths, [&](const std::string& path) { return exclusions.cover_tracked(path); });
}

bool leaves_tree(const std::string& path, const fs::path& target) {
  const fs::path reached = (parent_of(path) / target).lexically_normal();
  return reached.is_absolute() || (!reached.empty() && *reached.begin() == "..");
}

void in_batches(std::size_t count, const std::function<void(std::size_t)>& action) {
  constexpr std::size_t batch = 256;
  parallel_for((count + batch - 1) / batch, std::min(usable_cores(), 8U), [&](std::size_t number) {
    for (std::size_t i = number * batch; i < std::min(count, (number + 1) * batch); ++i) action(i);
  });
}

}  // namespace ww::source
