#include "formats/wheel/rewrite_binaries.h"

#include "core/base/text.h"
#include "formats/elf/strip.h"

namespace ww::wheel {
namespace {

// Installers replace "#!python". The path is searched because --user and --target installs are not in
// platlib.
constexpr std::string_view launcher_text = R"(#!python
import os
import signal
import sys

PROGRAM = "@PROGRAM@"

# Python ignores these two signals, and the program would inherit that.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
for folder in sys.path:
    path = os.path.join(folder, PROGRAM)
    if os.path.isfile(path):
        os.execv(path, sys.argv)
sys.exit("%s: cannot find %s on Python's path" % (sys.argv[0], PROGRAM))
)";

zip::Buffer to_buffer(const elf::Rewrite& rewrite) {
  zip::Buffer content(rewrite.size);
  rewrite.write_to(content.span());
  return content;
}

// Stripping comes first, so that no other step rearranges the new segment.
zip::Buffer patch(std::string_view original, const PlannedBinary& binary, bool strip) {
  return with_context(binary.before.title(), [&] {
    zip::Buffer content;
    std::string redirected;
    if (!binary.redirected.empty()) {
      elf::write_constants(redirected = original, binary.redirected);
      original = redirected;
    }
    if (!strip && binary.edit.empty())
      content = to_buffer({.size = original.size(), .copies = {{.bytes = original}}});
    if (strip) content = to_buffer(elf::strip(original));
    if (!binary.edit.empty()) content = to_buffer(elf::edit(strip ? content.view() : original, binary.edit));
    elf::check_edited(content.view(), binary.edit.applied_to(binary.before.elf));
    return content;
  });
}

}  // namespace

void put_binaries(const WheelFile& wheel, const Bundle& bundle, bool strip, Output& output) {
  for (const PlannedBinary& binary : bundle.binaries) {
    const bool strips = strip && binary.before.elf.strippable;
    if (!binary.is_edited() && !strips) continue;
    if (!binary.is_in_wheel) {
      const fs::path source = binary.bundled->source.host;
      output.put(binary.member, true, fs::file_size(source),
                 [source, &binary, strips] { return patch(MappedFile(source).bytes(), binary, strips); });
      continue;
    }
    const zip::Member* member = wheel.find(binary.before.member);
    const bool moves = binary.member != binary.before.member;
    output.put(binary.member, member->executable || moves, member->size,
               [member, &binary, strips] { return patch(member->read().view(), binary, strips); });
    if (moves) {
      const std::string quoted = replace_all(binary.member, "\"", "\\\"");
      output.put_text(binary.before.member, replace_all(launcher_text, "@PROGRAM@", quoted), true);
    }
  }
}

}  // namespace ww::wheel
