// Any bytes either give a clear error or can be read, stripped and edited; an edit then reads back as asked.
#include <cstdlib>

#include "core/base/error.h"
#include "formats/elf/edit.h"
#include "formats/elf/strip.h"

namespace {

using namespace ww;

// The padding before a program's new segment can be far larger, and is only zeros.
constexpr std::uint64_t largest_output = std::uint64_t{1} << 20U;

elf::Edit edit_for(const elf::Summary& summary) {
  elf::Edit changes{.soname = "libfuzz-0123abcd.so.1", .search_path = {{"$ORIGIN", "$ORIGIN/../fuzz.libs"}}};
  if (!summary.needed.empty()) changes.rename_needed[summary.needed.front()] = "librenamed-4567cdef.so.2";
  if (summary.needed.size() > 2) changes.remove_needed.insert(summary.needed[1]);
  return changes;
}

void try_edit(std::string_view bytes, const elf::Summary& summary, const elf::Edit& changes) {
  const elf::Rewrite rewrite = elf::edit(bytes, changes);
  if (rewrite.size <= largest_output) elf::check_edited(rewrite.to_string(), changes.applied_to(summary));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  try {
    const elf::Summary summary = elf::summarize(bytes);
    try_edit(bytes, summary, {.search_path = std::vector<std::string>{}});
    try_edit(bytes, summary, edit_for(summary));
    const elf::Rewrite stripped = elf::strip(bytes);
    if (stripped.size > (8 * size) + largest_output) std::abort();
    try_edit(stripped.to_string(), summary, edit_for(summary));
  } catch (const Error& error) {
    if (error.fault() != Fault::input && error.fault() != Fault::step) std::abort();
  }
  return 0;
}
