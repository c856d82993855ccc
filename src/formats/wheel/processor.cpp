#include "formats/wheel/processor.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/text.h"

namespace ww::wheel {
namespace {

struct Mark {
  std::string words;
  std::string origin;

  explicit Mark(std::string_view text) {
    const auto parts = split_once(text, " in ");
    words = parts ? parts->first : text;
    origin = parts ? parts->second : "";
  }
  bool is_baseline() const { return words == baseline_words; }
};

bool has_baseline_code(const Binary& binary) {
  return std::ranges::any_of(binary.elf.processor_marks,
                             [](const std::string& text) { return Mark(text).is_baseline(); });
}

// Plain Rust leaves no mark, and may call the C beside it only where the processor suits.
bool is_chosen_by_rust(const Mark& mark, const Binary& binary) {
  return binary.elf.has_rust && !mark.origin.starts_with(rust_origin);
}

// Whether baseline code always loads this bundled library, which has no baseline code to fall back on.
bool is_needed_whole(const Binary& binary, const std::vector<Binary>& binaries) {
  return !binary.origin.empty() && !has_baseline_code(binary) &&
         std::ranges::any_of(binaries, [&](const Binary& other) {
           return has_baseline_code(other) && contains(other.elf.needed, binary.elf.soname);
         });
}

}  // namespace

bool is_native(std::string_view words) {
  return words.ends_with("=native");
}

std::string processor_mark(std::string_view words, std::string_view origin) {
  return fmt::format("{}{} in {}", elf::processor_mark_start, words, origin);
}

Findings check_processor(const std::vector<Binary>& binaries) {
  std::set<std::string> origins_with_baseline;
  for (const Binary& binary : binaries) {
    for (const std::string& text : binary.elf.processor_marks) {
      if (const Mark mark(text); mark.is_baseline()) origins_with_baseline.insert(mark.origin);
    }
  }
  Findings findings;
  for (const Binary& binary : binaries) {
    for (const std::string& text : binary.elf.processor_marks) {
      const Mark mark(text);
      std::string message;
      if (is_native(mark.words)) {
        message = fmt::format(
            "{} was compiled with {}, so it may crash on any processor but that of the machine that built it",
            binary.title(), mark.words);
      } else if (!is_chosen_by_rust(mark, binary) &&
                 (!origins_with_baseline.contains(mark.origin) || is_needed_whole(binary, binaries))) {
        message = fmt::format("{} crashes on older processors, since all of {} was compiled with {}",
                              binary.title(), mark.origin.empty() ? "it" : mark.origin, mark.words);
      } else {
        continue;
      }
      findings.push_back(guard_finding("native-cpu", binary.member, message, "remove the option"));
      break;
    }
  }
  return findings;
}

}  // namespace ww::wheel
