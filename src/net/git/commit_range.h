// The commits between two runs.
#pragma once

#include "net/git/reader.h"

namespace ww::git {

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
