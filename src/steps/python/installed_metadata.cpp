#include "steps/python/installed_metadata.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "formats/packaging/metadata.h"
#include "formats/packaging/requirement.h"
#include "formats/zip/reader.h"

namespace ww::python {
namespace {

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

std::set<std::string> installed_metadata(const store::Blob& wheel, const store::Store& store) {
  std::set<std::string> lines;
  const MappedFile file(store.verified_path(wheel.digest));
  for (const zip::Member& member : zip::read_members(file.bytes())) {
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

}  // namespace ww::python
