// Typed views of a lock's entries. Each type reads itself from an entry, and throws Fault::input if that
// lacks a part.
#pragma once

#include "model/lock/lock.h"

namespace ww::lock {

// Packages of any kind, or the layers of an image.
struct PinnedFiles {
  std::vector<PinnedFile> files;

  static PinnedFiles from(const Entry& entry) { return {entry.files}; }
};

// What pip made of some requirements. With an sdist or `siblings` it got no further, and they must be built.
struct PinnedResolution {
  static constexpr const char* own_fact = "own_wheels";
  static constexpr const char* siblings_fact = "from_recipes";

  std::vector<PinnedFile> files;
  std::vector<std::string> own;       // the projects that it took from the wheels that the run has built
  std::vector<std::string> siblings;  // those that only another recipe has
  // Of a collection, by the sdists' file names.
  std::vector<std::string> unknown_needs;  // only its backend can say what its wheel will need
  std::vector<std::string> may_be_pure;    // its makers publish a pure wheel
  std::map<std::string, std::vector<std::string>> published_modules;  // as in PinnedArchive

  static PinnedResolution from(const Entry& entry);
};

// A download or an sdist.
struct PinnedArchive {
  static constexpr const char* modules_fact = "published_modules";
  static constexpr std::string_view url_mark = "url ";  // starts each line of `asked` that has a recipe's URL

  PinnedFile file;
  std::vector<std::string> published_modules;  // the compiled ones of its makers' wheel, if that was asked

  static bool is_of_url(const Entry& entry);
  static PinnedArchive from(const Entry& entry);
};

struct PinnedCommit {
  std::string id;
  std::string date;      // YYYYMMDD, in UTC
  std::string time;      // seconds since 1970
  std::string describe;  // "v1.2-3-g0123abcde"
  std::string subject;
  std::vector<std::string> outdated;  // products that a later commit left behind their inputs
  PinnedFile files;                   // as one tar

  static bool is(const Entry& entry) { return entry.facts.contains("commit"); }
  static PinnedCommit from(const Entry& entry);
  Entry entry() const;
};

// The .git folders of a commit and of its submodules.
struct PinnedHistory {
  std::string commit;
  std::map<std::string, std::vector<std::string>>
      tags;  // by the submodule's folder; "" is the repository itself
  PinnedFile files;

  static bool is(const Entry& entry) { return entry.facts.contains("history_of"); }
  static PinnedHistory from(const Entry& entry);
  Entry entry() const;
};

// The form in which the history compares two runs: "source: commit" -> "4f2a...", "cp312 build: six" ->
// "1.17.0".
std::map<std::string, std::string> summarize_pins(const Lock& lock);

// A list as one fact. No item may hold " | ".
std::string join_fact(const std::vector<std::string>& items);
std::vector<std::string> split_fact(const Entry& entry, const std::string& name);

}  // namespace ww::lock
