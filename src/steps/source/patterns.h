// Patterns of paths, as .gitignore writes them.
#pragma once

#include <string>
#include <vector>

namespace ww::source {

// A pattern with a slash before its end starts at the top; any other matches at any depth. `*` stays within
// one name, and `**` stands for any number of folders. What matches a folder matches all that is in it.
bool matches_path(std::string_view pattern, std::string_view path);

bool matches_any_path(const std::vector<std::string>& patterns, std::string_view path);

// Whether it could match something inside the folder.
bool may_match_below(std::string_view pattern, std::string_view folder);

// Whether the last part of `path` matches one of these shell patterns.
bool is_named(std::string_view path, std::initializer_list<const char*> names);

// "a/b" for "a/b/c"; empty for "a".
std::string parent_of(std::string_view path);

// Joins with a slash, unless either is empty.
std::string path_in(std::string_view folder, std::string_view name);

}  // namespace ww::source
