#include "exec/script/processor_marks.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "exec/script/embedded.h"
#include "formats/wheel/processor.h"

namespace ww::script {
namespace {

const std::string marks_folder = "processor/";

struct Mark {
  std::string options;  // as a condition of gcc's specs; empty for "otherwise"
  std::string file;
  std::string words;
};

// `option` with any of the features in any order, each after a |.
std::string spellings_of(const std::string& option, const std::vector<std::string>& features) {
  std::string all = '|' + option;
  for (const std::string& feature : features) {
    if (!contains(option, feature)) all += spellings_of(option + feature, features);
  }
  return all;
}

// The first that matches holds. The baseline is what all processors of the last fifteen years have, so it
// takes in x86-64-v2, which numpy asks for.
std::vector<Mark> marks_for(const std::string& architecture) {
  const std::string baseline(wheel::baseline_words);
  // gcc has replaced -march=native by the time that it chooses a mark, so the specs note it as this option.
  std::vector<Mark> marks{{"U__wheelworks_native", "native", "-march=native"}};
  if (architecture == "x86_64" || architecture == "i686") {
    marks.insert(marks.end(),
                 {{"mavx2", "avx2", "-mavx2"},
                  {"mavx|mavx512*|mavx10*|mavxvnni|mfma|mfma4|mxop|mf16c|mbmi|mbmi2|mlzcnt|mmovbe", "avx",
                   "-mavx, -mfma, -mbmi or their kin"},
                  {"march=x86-64|march=x86-64-v2|march=nocona|march=core2|march=nehalem|march=corei7|"
                   "march=westmere|march=k8*|march=opteron*|march=athlon*|march=i386|march=i486|march=i586|"
                   "march=i686|march=pentium*|march=prescott",
                   "baseline", baseline},
                  {"march=x86-64-v3", "v3", "-march=x86-64-v3"},
                  {"march=*", "newer", "-march for a newer processor"}});
  } else if (architecture == "aarch64") {
    std::string oldest = "mcpu=generic|mcpu=cortex-a53|mcpu=cortex-a57|mcpu=cortex-a72";
    oldest += "|march=armv8-a+nosimd" + spellings_of("march=armv8-a", {"+fp", "+simd", "+crc", "+crypto"});
    marks.insert(marks.end(), {{oldest, "baseline", baseline},
                               {"march=*|mcpu=*", "newer", "-march or -mcpu for more than Armv8.0"}});
  }
  marks.push_back({"", "baseline", baseline});
  return marks;
}

// "%{mavx2:PREFIX/avx2.s;...}"
std::string choice_of(const std::vector<Mark>& marks, const std::string& option, const std::string& suffix) {
  std::vector<std::string> branches;
  for (const Mark& mark : marks)
    branches.push_back(
        fmt::format("{}:{}{}/{}{}{}", mark.options, option, paths::helpers, marks_folder, mark.file, suffix));
  return "%{" + join(branches, ";") + "}";
}

// The assembler takes the mark as one more file, which leaves the preprocessor alone and serves Fortran too.
// Under LTO its work is thrown away, and the link mixes the files' options, so there a header holds the mark.
std::string specs_for(const std::vector<Mark>& marks) {
  return fmt::format(
      "*self_spec:\n+ %{{march=native*|mcpu=native*:-U__wheelworks_native}}\n\n"
      "*asm:\n+ %{{,assembler|,assembler-with-cpp|,lto:;:{} %{{pipe:-}}}}\n\n"
      "*cc1:\n+ %{{flto*:%{{!E:%{{!M:%{{!MM:%{{,c|,c++:{}}}}}}}}}}}\n\n",
      choice_of(marks, "", ".s"), choice_of(marks, "-include ", ".h"));
}

// Many projects strip .comment, so a mark has a section of its own, in which the link keeps one of each text.
// Some strippers remove all that is not loaded, so a mark that is a fault by itself is a loaded note.
std::string as_assembly(std::string_view words, const std::string& origin) {
  const std::string mark = wheel::processor_mark(words, origin);
  if (!wheel::is_native(words))
    return fmt::format(".pushsection {},\"MS\",%progbits,1\n.asciz \"{}\"\n.popsection\n",
                       elf::processor_marks_section, mark);
  return fmt::format(
      ".pushsection {},\"a\",%note\n.balign 4\n.long {}, 0, 0\n.asciz \"{}\"\n.balign 4\n.popsection\n",
      elf::native_marks_section, mark.size() + 1, mark);
}

std::string as_header(std::string_view words, const std::string& origin) {
  return fmt::format("#pragma GCC system_header\n#ifndef __ASSEMBLER__\n__asm__(\"{}\");\n#endif\n",
                     replace_all(replace_all(as_assembly(words, origin), "\"", "\\\""), "\n", "\\n"));
}

}  // namespace

void mark_processor(ScriptSpec& spec, const std::string& architecture, const std::string& origin) {
  std::map<std::string, std::string>& files = spec.helper_files;
  const std::vector<Mark> marks = marks_for(architecture);
  files[marks_folder + "gcc.specs"] = specs_for(marks);
  for (const Mark& mark : marks) {
    files[marks_folder + mark.file + ".s"] = as_assembly(mark.words, origin);
    files[marks_folder + mark.file + ".h"] = as_header(mark.words, origin);
  }
  files[marks_folder + "by-macros.h"] = fmt::format(
      "#if defined __AVX__ || defined __BMI__ || defined __BMI2__ || defined __LZCNT__ || defined __MOVBE__ "
      "|| \\\n"
      "    defined __ARM_FEATURE_ATOMICS || defined __ARM_FEATURE_DOTPROD || defined __ARM_FEATURE_SVE\n"
      "#define __WHEELWORKS_NEWER_PROCESSOR\n{}#else\n{}#endif\n",
      as_header("options for a newer processor", origin), as_header(wheel::baseline_words, origin));

  // cargo gives all crates the same flags, so Rust needs no mark for the baseline.
  const std::string rust = std::string(wheel::rust_origin) + origin;
  const std::string plain_stack = ".section .note.GNU-stack,\"\",%progbits\n";
  files[marks_folder + "rust-native.s"] = as_assembly("target-cpu=native", rust) + plain_stack;
  files[marks_folder + "rust-newer.s"] =
      as_assembly("a target-cpu or target-feature for a newer processor", rust) + plain_stack;
  for (const char* name : {"mark_rust.sh", "mark_crates.sh", "wrap_rustc.sh"})
    files[marks_folder + name] = embedded_files().at(name);
  // These serve whichever rustc cargo runs. A project's RUSTC_WRAPPER displaces only the first.
  const std::string folder = paths::helpers + '/' + marks_folder;
  spec.env["CARGO_BUILD_RUSTC_WRAPPER"] = folder + "wrap_rustc.sh";
  spec.env["CARGO_BUILD_RUSTC_WORKSPACE_WRAPPER"] = folder + "mark_rust.sh";
}

}  // namespace ww::script
