// Asks the host's git about one repository.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/base/process.h"

namespace ww::git {

using Arguments = std::vector<std::string>;

class Reader {
 public:
  virtual ~Reader() = default;

  // What the command prints, without a last line break.
  std::string read(const Arguments& arguments, std::string_view input = {}) const;
  // Nothing if the command fails.
  std::optional<std::string> try_read(const Arguments& arguments) const;
  void read_into(const Arguments& arguments, std::string_view input, const ByteSink& sink) const;

  // Throws, for a command that should have worked.
  [[noreturn]] virtual void fail(std::string_view complaint) const = 0;

 private:
  virtual ProcessSpec command(const Arguments& arguments) const = 0;
};

// The records of a command that was given -z.
std::vector<std::string> split_records(std::string_view output);

struct Object {
  std::string_view id;
  std::string_view type;  // "commit", "tree", "blob", "tag"
  std::uint64_t size = 0;
};

struct ObjectSink {
  std::function<void(const Object&)> begin;
  ByteSink content;
  std::function<void()> end;
};

// Streams the objects in the order of `ids`.
void read_objects(const Reader& git, const std::vector<std::string>& ids, const ObjectSink& sink);

// Those of `ids` that the repository does not have.
std::set<std::string> lacking_objects(const Reader& git, const std::set<std::string>& ids);
// As git reads them from its input.
std::string as_lines(const std::set<std::string>& ids);

// How git is always started: with no prompt and no network, and without the variables by which a git hook
// points at its own repository.
ProcessSpec git_process(const std::vector<std::string>& arguments, const Cancellation& cancel);

// The commits between two runs.

struct Commit {
  std::string id;
  std::vector<std::string> parents;
  std::string subject;
  std::string author;
  std::string author_email;

  std::string title() const { return id.substr(0, 12) + ' ' + subject + " (" + author + ')'; }
};

// Those that lead to `later` and not to `earlier`, each before its parents. Nothing if either is unknown.
std::optional<std::vector<Commit>> commits_between(const Reader& repository, const std::string& earlier,
                                                   const std::string& later);

}  // namespace ww::git
