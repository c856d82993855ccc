#include "formats/wheel/compare_pair.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "formats/packaging/metadata.h"
#include "formats/packaging/requirement.h"
#include "formats/wheel/installed_files.h"
#include "formats/wheel/links.h"

namespace ww::wheel {
namespace {

using Differences = std::vector<Difference>;

std::vector<std::string> missing_from(const std::set<std::string>& now, const std::set<std::string>& old) {
  std::vector<std::string> missing;
  std::ranges::set_difference(old, now, std::back_inserter(missing));
  return missing;
}

// The names follow `text`.
void add_names(Differences& found, const char* kind, const std::string& text,
               std::vector<std::string> names) {
  if (!names.empty())
    found.push_back({.kind = kind, .text = text + list_some(names), .names = std::move(names)});
}

// By the numbers that both have, since one may be a soname's and the other a file's.
bool is_older(const std::string& now, const std::string& old) {
  const auto numbers_of = [](const std::string& version) {
    std::string start;
    RE2::PartialMatch(version, R"(^(?:\d+:|v)?(\d+(?:\.\d+)*))", &start);
    return transformed(split(start, '.'), [](const std::string& each) { return parse_unsigned(each); });
  };
  auto ours = numbers_of(now);
  auto theirs = numbers_of(old);
  theirs.resize(std::min(ours.size(), theirs.size()));
  ours.resize(theirs.size());
  return ours < theirs;
}

void compare_files(const InstalledFiles& old, const InstalledFiles& now, Differences& found) {
  const std::vector<std::string> compiled = missing_from(now.compiled_modules, old.compiled_modules);
  std::vector<std::string> others = missing_from(now.modules, old.modules);
  std::erase_if(others, [&](const std::string& each) {
    return old.compiled_modules.contains(each) || old.compiled_modules.contains(each + ".__init__");
  });
  add_names(found, "compiled-module", "it lacks compiled modules: ", compiled);
  add_names(found, "module", "it lacks modules: ", others);
  add_names(found, "program", "it lacks compiled programs: ", missing_from(now.programs, old.programs));
  std::vector<std::string> data = missing_from(now.data, old.data);
  std::erase_if(data, [&](const std::string& path) {
    return old.binaries.contains(path) && old.programs.contains(base_name(path));
  });
  add_names(found, "data", "it lacks files: ", data);
}

void compare_binaries(const InstalledFiles& old, const InstalledFiles& now, Differences& found) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> weaker;  // by kind and text
  for (const auto& [name, before] : old.binaries) {
    const InstalledFiles::Binary* after = find_value(now.binaries, name);
    if (after == nullptr) continue;
    add_names(found, "symbol", name + " no longer exports: ", missing_from(after->exports, before.exports));
    for (const std::string& each : missing_from(after->traits.hardening, before.traits.hardening))
      weaker[{"hardening", fmt::format("these no longer have {}: ", each)}].push_back(name);
    const std::set<unsigned>& theirs = before.traits.optimisation;
    const std::set<unsigned>& ours = after->traits.optimisation;
    if (theirs.empty() || ours.empty()) continue;
    // A library that was linked in has a level of its own, so only the highest counts, and none at all.
    const bool is_partly_unoptimised = ours.contains(0) && !theirs.contains(0);
    if (is_partly_unoptimised || *ours.rbegin() < *theirs.rbegin()) {
      const unsigned level = is_partly_unoptimised ? 0 : *ours.rbegin();
      weaker[{"optimisation", fmt::format("these have -O{} in place of -O{}: ", level, *theirs.rbegin())}]
          .push_back(name);
    }
  }
  for (const auto& [what, names] : weaker) add_names(found, what.first.c_str(), what.second, names);
}

// The newest of each name, since a wheel may hold two versions of a crate.
std::map<std::string, std::string> newest_components(const InstalledFiles& files) {
  std::map<std::string, std::string> versions;
  for (const Component& each : files.components) {
    std::string& version = versions.try_emplace(to_lower(each.name), each.version).first->second;
    if (is_older(version, each.version)) version = each.version;
  }
  return versions;
}

// One release of libjpeg-turbo can be built as libjpeg.so.62.4.0, .7.4.0 or .8.3.2. A bare 62 tells no
// release.
std::string comparable(const std::string& library, const std::string& version) {
  if (library == "libjpeg" && !contains(version, ".")) return "";
  int age = 0;
  if (library != "libjpeg" || !RE2::FullMatch(version, R"((?:62|7)\.(\d+)\.0)", &age)) return version;
  return age == 0 ? "7" : fmt::format("8.{}", age - 1);
}

void compare_libraries(const InstalledFiles& old, const InstalledFiles& now, Differences& found) {
  std::vector<std::string> gone;
  std::vector<std::string> older;
  const auto weigh = [&](const std::string& name, const std::string& ours, const std::string& theirs) {
    if (is_older(comparable(name, ours), comparable(name, theirs)))
      older.push_back(fmt::format("{} {} (was {})", name, ours, theirs));
  };
  const std::map<std::string, std::string> components = newest_components(now);
  for (const auto& [name, version] : old.libraries) {
    const auto is_linked_in = [&, names = names_of_library(name)](const Component& each) {
      return contains(names, to_lower(each.name)) || contains(names, to_lower(library_stem(each.file)));
    };
    if (const std::string* ours = find_value(now.libraries, name)) {
      weigh(name, *ours, version);
      weigh(name, now.releases.at(name), old.releases.at(name));
    } else if (std::ranges::none_of(now.components, is_linked_in)) {
      gone.push_back(name);
    }
  }
  for (const Component& each : old.components) {
    // A compiler's runtime comes and goes with the code's needs.
    const bool is_static =
        each.file.ends_with(".a") && !matches_any(each.file, {"libgcc*", "libstdc++*", "libsupc++*"});
    if (is_static && !components.contains(to_lower(each.name)) &&
        !now.libraries.contains(library_stem(each.file)))
      gone.push_back(each.name);
  }
  for (const auto& [name, version] : newest_components(old)) weigh(name, value_or(components, name), version);
  add_names(found, "library", "it no longer bundles: ", gone);
  add_names(found, "library", "it has older libraries: ", older);
}

void compare_sizes(const WheelFile& old, const WheelFile& now, Differences& found) {
  // Less than this is not worth a word, however small the wheel.
  constexpr std::uint64_t least_growth = 64 << 10U;
  if (now.size() > old.size() + std::max(old.size() / 2, least_growth))
    found.push_back({.kind = "size",
                     .text = fmt::format("it has {}, where it had {}", format_size(now.size()),
                                         format_size(old.size()))});
}

std::set<std::string> metadata_of(const WheelFile& wheel) {
  std::set<std::string> phrases = installed_metadata(wheel.members());
  const std::string text = wheel.read_info("METADATA");
  for (const char* field :
       {"Summary", "Requires-Python", "Provides-Extra", "License", "License-Expression", "License-File",
        "Author", "Author-email", "Maintainer", "Home-page", "Project-URL", "Classifier"}) {
    for (const std::string& value : packaging::field_values(text, field))
      phrases.insert(fmt::format("{} `{}`", field, value.substr(0, 100)));
  }
  return phrases;
}

// Backends differ in their spaces, brackets and quotes, and in the order of the specifiers.
std::string plain_requirement(const std::string& requirement) {
  std::string plain = replace_all(to_lower(requirement), "_", "-");
  std::erase_if(plain, [](char letter) { return contains(" ()'\"", {&letter, 1}); });
  const packaging::Requirement parts(plain);
  std::vector<std::string> specifiers = split(parts.specifiers, ',');
  std::ranges::sort(specifiers);
  return plain.replace(plain.find(parts.specifiers), parts.specifiers.size(), join(specifiers, ","));
}

}  // namespace

std::vector<Difference> compare_pair(const WheelFile& old, const WheelFile& now) {
  const auto read = [](const WheelFile& wheel) {
    return with_context(wheel.filename().native(), [&] { return InstalledFiles(wheel); });
  };
  const InstalledFiles before = read(old);
  const InstalledFiles after = read(now);
  Differences found;
  compare_files(before, after, found);
  compare_binaries(before, after, found);
  compare_libraries(before, after, found);
  compare_sizes(old, now, found);
  const std::set<std::string> theirs = metadata_of(old);
  const std::set<std::string> ours = metadata_of(now);
  add_names(found, "metadata", "it no longer has: ", missing_from(ours, theirs));
  add_names(found, "metadata", "it now has: ", missing_from(theirs, ours));
  return found;
}

std::set<std::string> installed_metadata(const std::vector<zip::Member>& members) {
  std::set<std::string> lines;
  for (const zip::Member& member : members) {
    if (member.name.ends_with(".dist-info/METADATA")) {
      for (const std::string& each : packaging::field_values(member.read().view(), "Requires-Dist"))
        lines.insert("the requirement " + plain_requirement(each));
    }
    if (!member.name.ends_with(".dist-info/entry_points.txt")) continue;
    std::string group;
    for (const std::string& line : split_lines(replace_all(member.read().view(), " ", ""))) {
      if (line.starts_with('[')) group = line;
      if (contains(line, "=")) lines.insert(fmt::format("the entry point {} {}", group, line));
    }
  }
  return lines;
}

}  // namespace ww::wheel
