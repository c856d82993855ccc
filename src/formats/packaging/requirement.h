// Projects' names, and requirements with their markers, as PEP 508 defines them.
#pragma once

#include <string>
#include <vector>

namespace ww::packaging {

// PEP 503's form, in which two spellings of one project are equal: "Foo_Bar" gives "foo-bar".
std::string normalize_project_name(std::string_view name);

// One requirement in its parts: `name[extras] specifiers ; marker` or `name[extras] @ url ; marker`.
struct Requirement {
  // Takes any text, since pip is the judge of what is valid. Of a path only the extras and the marker count.
  explicit Requirement(std::string_view text);

  // The marker is not looked at.
  bool admits(const std::string& version) const;

  std::string project;  // normalised
  std::vector<std::string> extras;
  std::string specifiers;  // as written, without brackets: ">=1, <2"
  std::string url;
  std::string marker;
};

// Of a wheel's Requires-Dist lines, those that may apply with these extras, in a form that pip takes alone.
// The rest of a marker is left to pip. Locks hold the result, so its spelling must not change.
std::vector<std::string> with_extras(const std::vector<std::string>& requirements,
                                     const std::vector<std::string>& extras);

// The same, where an extra may require the project `name` itself with other extras. No such line is returned.
std::vector<std::string> with_own_extras(const std::string& name,
                                         const std::vector<std::string>& requirements,
                                         const std::vector<std::string>& extras);

}  // namespace ww::packaging
