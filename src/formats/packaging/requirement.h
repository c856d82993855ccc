// Projects' names, and requirements with their markers, as PEP 508 defines them.
#pragma once

#include <string>
#include <vector>

namespace ww::packaging {

// PEP 503's form, in which two spellings of one project are equal: "Foo_Bar" gives "foo-bar".
std::string normalize_project_name(std::string_view name);

// The normalised name that a requirement begins with.
std::string required_name(std::string_view requirement);

// The extras that it asks for: "a" and "b" for "name[a, b]>=1" or "./folder[a,b]".
std::vector<std::string> required_extras(std::string_view requirement);

// Whether the version meets the requirement's specifiers. Its marker is not looked at.
bool admits(const std::string& requirement, const std::string& version);

// Of a wheel's Requires-Dist lines, those that may apply with these extras, in a form that pip takes alone.
// The rest of a marker is left to pip. Locks hold the result, so its spelling must not change.
std::vector<std::string> with_extras(const std::vector<std::string>& requirements,
                                     const std::vector<std::string>& extras);

// The same, where an extra may require the project `name` itself with other extras. No such line is returned.
std::vector<std::string> with_own_extras(const std::string& name,
                                         const std::vector<std::string>& requirements,
                                         const std::vector<std::string>& extras);

}  // namespace ww::packaging
