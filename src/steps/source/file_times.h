// Which files of a source are newer than which, for make, Cython and all else that goes by times.
//
// Real times would keep two clones of a commit from sharing a key, and one time for all files would let a
// stale product pass for up to date. So a tree holds only their order (TreeEntry::generation), and only where
// it may matter. An archive has none: a release is whole as it is, and must not set autoconf or Cython going.
#pragma once

#include <functional>

#include "core/store/store.h"
#include "net/git/reader.h"

namespace ww::source {

// Whether a script seems to compare the times of files.
bool mentions_times(std::string_view script);

// Whether anything in the tree seems to. `subdir` holds the project.
bool goes_by_times(const store::Tree& tree, const std::string& subdir, const store::Store& store);

struct FileTime {
  std::string path;
  std::int64_t modified = 0;
  bool is_committed = false;
};

// Git writes files in an order that means nothing, so committed files differ only if another lies between
// them.
void order_by_time(store::Tree& tree, std::vector<FileTime> files);

// Of these committed files, those that are made from one which a later commit changed: C from Cython, yacc,
// lex or SWIG, and the targets of a makefile's plain rules. `read` gives a file's text.
std::vector<std::string> outdated_products(const git::Reader& git, const std::string& commit,
                                           const std::vector<std::string>& files,
                                           const std::function<std::string(const std::string&)>& read);

// Makes them older than all other files.
void date_before_all(store::Tree& tree, const std::vector<std::string>& paths);

// Makes the files that differ from `before` newer than all others.
void date_changes_last(store::Tree& tree, const store::Tree& before);

}  // namespace ww::source
