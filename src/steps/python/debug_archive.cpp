#include "steps/python/debug_archive.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "formats/archive/tar_writer.h"
#include "formats/elf/strip.h"
#include "formats/elf/tables.h"
#include "formats/zip/deflate.h"
#include "formats/zip/reader.h"

namespace ww::python {

std::string debug_archive_name(const std::string& wheel_name) {
  return fs::path(wheel_name).replace_extension(".debug.tgz");
}

std::optional<store::Blob> make_debug_archive(const fs::path& built, const wheel::RepairResult& repaired,
                                              const store::Store& store, engine::Findings& warnings) {
  store::Tree files;
  std::vector<std::string> lacking;
  const auto add = [&](const std::string& member, std::string_view bytes, bool is_own) {
    if (!elf::has_magic(bytes) || !elf::Header::parse(bytes).is_loadable()) return;
    const elf::Tables tables(bytes);
    const std::string id = elf::build_id(tables);
    const bool has_information = elf::has_debugging_sections(tables);
    if (is_own && (!has_information || id.size() < 4)) lacking.push_back(member);
    if (!has_information) return;
    files.add(member + ".debug", store.put_entry(bytes));
    if (id.size() < 4) return;
    files.add(fmt::format(".build-id/{}/{}.debug", id.substr(0, 2), id.substr(2)),
              store::TreeEntry::symlink("../../" + member + ".debug"));
  };
  const MappedFile wheel(built);
  for (const zip::Member& member : zip::read_members(wheel.bytes())) {
    if (!member.deflated || zip::inflate_start(member.data, 4) == "\177ELF")
      add(member.name, member.read().view(), true);
  }
  for (const wheel::BundledLibrary& library : repaired.bundled) {
    if (!library.source.host.empty()) add(library.member, MappedFile(library.source.host).bytes(), false);
  }
  if (!lacking.empty()) {
    warnings.push_back(
        {"no-debug-information", join(lacking, ", "),
         fmt::format("a debugger will find nothing for {} (it was not built by the compilers on PATH, or "
                     "was stripped by another program)",
                     list_some(lacking))});
  }
  return files.empty() ? std::nullopt : std::optional(archive::pack_tarball(files, store));
}

}  // namespace ww::python
