#include "formats/elf/build_traits.h"

#include <elf.h>

#include <map>

#include "core/base/text.h"
#include "formats/elf/tables.h"

namespace ww::elf {
namespace {

// gcc records its options as in "GNU C17 14.2.1 -march=x86-64 -g -O2 -O3", where the last one holds.
std::set<unsigned> optimisation_levels(const Tables& tables) {
  static const std::map<std::string, unsigned> levels{{"-O0", 0}, {"-O", 1},  {"-O1", 1}, {"-Og", 1},
                                                      {"-O2", 2}, {"-Os", 2}, {"-Oz", 2}};
  std::set<unsigned> found;
  for (const char* section : {".debug_str", ".GCC.command.line"}) {
    for (std::string_view rest = tables.section_content(section);
         const auto parts = split_once(rest, "GNU ");) {
      const std::string options(parts->second.substr(0, parts->second.find('\0')));
      rest = parts->second.substr(options.size());
      // The compiler's own runtime says nothing of the project's options.
      if (!matches_glob("[CF]* [0-9]* -*", options) || contains(options, "-fbuilding-libgcc")) continue;
      unsigned level = 0;
      for (const std::string& word : split(options, ' ')) {
        if (word.starts_with("-O")) level = value_or(levels, word, 3);
      }
      found.insert(level);
    }
  }
  return found;
}

}  // namespace

BuildTraits read_build_traits(std::string_view bytes, const Summary& summary) {
  const Tables tables(bytes);
  BuildTraits traits{.optimisation = optimisation_levels(tables)};
  const auto note = [&](bool is_there, const char* name) {
    if (is_there) traits.hardening.insert(name);
  };
  note(!summary.executable_stack, "a stack that is not executable");
  note(tables.find_segment(PT_GNU_RELRO) != nullptr, "read-only relocations");
  note((tables.find_dynamic(DT_FLAGS).value_or(0) & DF_BIND_NOW) != 0 ||
           (tables.find_dynamic(DT_FLAGS_1).value_or(0) & DF_1_NOW) != 0,
       "immediate binding");
  note(summary.is_program && tables.header().type == ET_DYN, "position independence");
  for (const std::string& symbol : summary.required_symbols) {
    note(symbol == "__stack_chk_fail", "a stack protector");
    note(symbol.starts_with("__") && symbol.ends_with("_chk"), "fortified functions");
  }
  return traits;
}

}  // namespace ww::elf
