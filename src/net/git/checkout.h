// A user's checkout, which is only ever read.
#pragma once

#include "net/git/dot_git.h"

namespace ww::git {

bool is_top_of_checkout(const fs::path& folder);

// The nearest such folder at or above this one, as a canonical path.
std::optional<fs::path> top_of_checkout(const fs::path& folder);

// The same, unless `folder` lies below the top and HEAD has no file in it: then it is no part of that
// project.
std::optional<fs::path> top_of_checkout_tracking(const fs::path& folder);

// The .gitignore and .gitattributes files of the folders above `inside`. All paths are relative to `top`.
std::vector<std::string> rule_files_above(const fs::path& top, const std::string& inside);

struct Head {
  std::string commit;
  std::string subject;
};

// `folder` may lie below the top. Commands then see only what is below it, and paths are relative to it.
class Checkout : public Reader {
 public:
  Checkout(fs::path folder, const Cancellation& cancel) : folder_(std::move(folder)), cancel_(cancel) {}

  // Nothing before the first commit.
  std::optional<Head> head() const;

  // The tracked files that differ from HEAD or from the index, deleted ones too.
  std::vector<std::string> changed_files() const;

  bool has_unignored_files() const;

  // For a checkout's top.
  History history(const std::string& commit) const;

  [[noreturn]] void fail(std::string_view complaint) const override;

 private:
  ProcessSpec command(const Arguments& arguments) const override;

  fs::path folder_;
  const Cancellation& cancel_;
};

}  // namespace ww::git
