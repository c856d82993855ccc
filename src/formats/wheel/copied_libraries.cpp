#include "formats/wheel/copied_libraries.h"

#include <re2/re2.h>

#include "core/base/text.h"
#include "formats/elf/tables.h"
#include "formats/wheel/package_notes.h"

namespace ww::wheel {

std::optional<BundledLibrary> original_of(const Binary& binary, const WheelFile& wheel, Finder& finder,
                                          const RepairOptions& options) {
  if (binary.elf.is_program || binary.is_extension()) return std::nullopt;
  static const RE2 hash(R"((-[0-9a-f]{8})+\.)");
  std::string name = base_name(binary.member);
  const bool is_renamed = RE2::Replace(&name, hash, ".") && !options.bundle;
  BundledLibrary library{.soname = name, .member = binary.member, .digest = binary.digest};
  for (const std::string& each : {name, binary.elf.soname}) {
    const std::optional<FoundLibrary> found = each.empty() ? std::nullopt : finder.find(each, {});
    if (!found) continue;
    // patchelf and strip change much of a file, but none of its code.
    const MappedFile original(found->file.host);
    const zip::Buffer copy = wheel.find(binary.member)->read();
    if (elf::Tables(original.bytes()).section_content(".text") !=
        elf::Tables(copy.view()).section_content(".text"))
      continue;
    library.source = found->file;
    library.digest = Digest::of(original.bytes());
    break;
  }
  // A library of the project's own may well lie both in its wheel and where it was built.
  const std::optional<LibraryOrigin> source = source_of(options.libraries, name);
  const bool is_known = library.origin().kind != LibraryOrigin::Kind::place ||
                        (source && source->kind != LibraryOrigin::Kind::project && name.starts_with("lib"));
  return is_known || is_renamed ? std::optional(library) : std::nullopt;
}

}  // namespace ww::wheel
