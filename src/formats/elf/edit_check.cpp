// Judges an edited file by reading it, with no knowledge of how it was written.
#include <elf.h>
#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/lists.h"
#include "formats/elf/edit.h"
#include "formats/elf/tables.h"

namespace ww::elf {
namespace {

void require(bool holds, std::string_view otherwise) {
  if (holds) return;
  throw Error(Fault::step, fmt::format("the edited file fails its check: {}", otherwise),
              "if the original file loads, this is a fault of wheelworks: please report it, with that file");
}

void check_segments(const Tables& tables) {
  std::uint64_t end = 0;
  for (const Segment& load : tables.segments()) {
    if (load.type != PT_LOAD) continue;
    require(load.alignment == 0 || (load.address - load.offset) % load.alignment == 0,
            "a segment's address and offset disagree with its alignment");
    require(load.address >= end, "its segments overlap or are out of order");
    end = load.address + load.memory_size;
  }
  if (const Segment* headers = tables.find_segment(PT_PHDR)) {
    const std::string_view mapped = tables.mapped_from(headers->address, "the program header table");
    require(mapped.data() == tables.bytes().substr(tables.header().segments_offset).data(),
            "its program headers are not where they say they are");
  }
}

}  // namespace

Summary Edit::applied_to(Summary summary) const {
  const auto rename = [&](std::string& name) { name = value_or(rename_needed, name, name); };
  if (soname) summary.soname = *soname;
  std::erase_if(summary.needed, [&](const std::string& name) { return remove_needed.contains(name); });
  for (std::string& name : summary.needed) rename(name);
  if (last_needed) summary.needed.push_back(*last_needed);
  for (VersionNeed& need : summary.versions) rename(need.library);
  if (search_path) {
    summary.search_path = *search_path;
    summary.uses_runpath = false;
    summary.ignored_rpath.clear();
  }
  return summary;
}

void check_edited(std::string_view bytes, const Summary& expected) {
  const Summary found = summarize(bytes);
  require(found.soname == expected.soname, "its soname is wrong");
  require(found.needed == expected.needed, "it needs the wrong libraries");
  require(found.search_path == expected.search_path && found.uses_runpath == expected.uses_runpath &&
              found.ignored_rpath == expected.ignored_rpath,
          "its search path is wrong");
  require(found.versions == expected.versions, "its symbol versions changed");
  require(found.required_symbols == expected.required_symbols, "its symbols changed");
  require(found.interpreter == expected.interpreter && found.executable_stack == expected.executable_stack &&
              found.x86_64_level == expected.x86_64_level,
          "its program headers changed");
  check_segments(Tables(bytes));
}

}  // namespace ww::elf
