// The pins of what scripts download for themselves, which are learned while steps run and not by queries.
//
// Each thing has one entry, shared by the recipe's steps, and never changed. Each step has one more that
// lists the things it asked for. So a step's key holds its own pins alone, and one step's news rebuilds no
// other.
#pragma once

#include <mutex>
#include <set>

#include "lock/lock.h"

namespace ww::lock {

// The name of an entry, taken apart: "download git https://example.org/demo.git".
struct DownloadName {
  enum class Kind : std::uint8_t {
    file,        // of a URL
    repository,  // the branches and tags at a URL
    commit,      // "<URL> <id>": one that none of those leads to
    package,     // a file of the user's package index
    listing,     // a project there, of which the step is shown only its pinned files
  };

  Kind kind = Kind::file;
  std::string subject;

  static std::optional<DownloadName> parse(const std::string& name);
  std::string text() const;
  // The URL of a file, repository or commit. Nothing if a part was left out of it, as a query is.
  std::optional<std::string> url() const;
};

// In place of a thing that could not be had, so that a tool's own fallback takes the same path again.
struct PinnedRefusal {
  int status = 404;
  bool is_servers_own = true;  // otherwise no place answered

  static bool is(const Entry& entry) { return entry.facts.contains("status"); }
  static PinnedRefusal from(const Entry& entry);
  Entry entry() const;
};

// One recipe's. Safe from several threads.
class DownloadPins {
 public:
  // Takes what is its own from `lock`.
  explicit DownloadPins(const Lock& lock = {}, bool learn = false);

  // Whether --learn was given, in this run or an earlier one.
  bool learns() const { return learns_; }
  static bool says_to_learn(const Lock& lock);

  // What a step asked for. Nothing if it has never succeeded. `step` is its name in the graph.
  std::optional<Lock> of_step(const std::string& step);
  // The entries of requirements whose names hold `subject`, as they were before the run.
  Lock earlier_requirements(const std::string& subject) const;
  std::optional<Entry> find(const std::string& name) const;

  void add(const std::string& name, const Entry& entry);
  void add_to_step(const std::string& step, const Lock& pins);
  // By step, the names that it no longer asks for.
  void drop(const std::map<std::string, std::vector<std::string>>& unused);

  // The entries of the steps that of_step() was asked about, and all new ones.
  Lock used() const;

 private:
  bool learns_;
  mutable std::mutex mutex_;
  Lock all_;
  Lock requirements_;
  std::set<std::string> used_;
};

}  // namespace ww::lock
