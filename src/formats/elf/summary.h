// A Summary lists what a program or a shared library asks of the system that loads it.
#pragma once

#include <string>
#include <vector>

#include "formats/elf/header.h"

namespace ww::elf {

// Begins each of the texts that wheel/processor.h reads. They lie in these two sections.
inline constexpr std::string_view processor_mark_start = "wheelworks: compiled with ";
inline constexpr std::string_view processor_marks_section = ".wheelworks.processor";
inline constexpr std::string_view native_marks_section = ".wheelworks.native";

struct VersionNeed {
  std::string library;               // "libc.so.6"
  std::string version;               // "GLIBC_2.28"
  std::vector<std::string> symbols;  // none for a marker such as GLIBC_ABI_DT_RELR

  bool operator==(const VersionNeed&) const = default;
};

struct Summary {
  const Architecture* architecture = nullptr;
  bool is_program = false;
  std::string interpreter;
  std::string soname;
  std::vector<std::string> needed;
  // DT_RUNPATH if there is one, since the loader then ignores DT_RPATH.
  std::vector<std::string> search_path;
  bool uses_runpath = false;
  std::vector<std::string> ignored_rpath;
  std::vector<VersionNeed> versions;
  std::vector<std::string> required_symbols;  // undefined and not weak
  std::vector<std::string> python_exports;    // what it defines with a name like those of Python's C API
  std::vector<std::string> processor_marks;   // less their start; Go's own note of its level is one too
  std::vector<std::string> origin_marks;      // see origin_marks.h
  bool has_rust = false;
  bool executable_stack = false;
  unsigned x86_64_level = 1;  // 2 for x86-64-v2
  bool strippable = false;

  bool operator==(const Summary&) const = default;
};

// Takes time and memory in proportion to the size of `bytes`. Throws Fault::input if they are damaged.
Summary summarize(std::string_view bytes);

// Those that it defines for others, but for the weak ones, which any user of a template has.
std::vector<std::string> exported_symbols(std::string_view bytes);

bool has_python_prefix(std::string_view symbol);

}  // namespace ww::elf
