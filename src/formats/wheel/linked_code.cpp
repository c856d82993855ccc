#include "formats/wheel/linked_code.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "formats/elf/origin_marks.h"
#include "formats/wheel/licences.h"
#include "formats/wheel/package_notes.h"

namespace ww::wheel {
namespace {

// A mark has this for each slash, or the guard against a sandbox's paths in a binary would find it.
constexpr std::string_view marked_slash = "%2F";
constexpr std::string_view archive_mark = "archive|";
constexpr std::string_view standard_library = "rust-std";

// These are a part of the system's C library, which no wheel holds.
bool is_of_libc(const std::string& path) {
  return matches_any(base_name(path), {"libc_nonshared.a", "libpthread_nonshared.a", "libmvec_nonshared.a",
                                       "libssp_nonshared.a"});
}

FoundFile find_archive(const fs::path& path, const LibraryView& view) {
  FoundFile file = view.find(path).value_or(FoundFile{.path = path});
  if (!file.provenance || file.provenance->kind == LibraryOrigin::Kind::place)
    file.provenance = package_of(view, file.path);
  return file;
}

}  // namespace

void mark_static_libraries(store::Tree& tree, const std::string& folder, const store::Store& store,
                           const store::Tree& before) {
  std::map<std::string, store::TreeEntry> marked;
  for (const auto& [path, entry] : tree.entries()) {
    if (!entry.is_file() || !path.ends_with(".a") || is_of_libc(path)) continue;
    if (const store::TreeEntry* old = before.find(path); old != nullptr && old->blob == entry.blob) continue;
    const MappedFile file(store.verified_path(entry.blob.digest));
    const std::string text = std::string(archive_mark) + replace_all(folder + '/' + path, "/", marked_slash);
    if (const auto bytes = elf::mark_archive(file.bytes(), text))
      (marked[path] = entry).blob = store.put_bytes(*bytes);
  }
  for (const auto& [path, entry] : marked) tree.add(path, entry);
}

std::optional<CrateMark> CrateMark::parse(const std::string& mark) {
  const std::vector<std::string> fields = split(replace_all(mark, marked_slash, "/"), '|');
  if (fields.size() != 5 || fields[0] != "crate" || contains(fields[1] + fields[2], "/")) return std::nullopt;
  // Old crates write "MIT/Apache-2.0".
  const std::string licence = replace_all(replace_all(fields[3], " / ", "/"), "/", " OR ");
  return CrateMark{.name = fields[1], .version = fields[2], .licence = licence, .folder = fields[4]};
}

fs::path CrateMark::noted_folder() const {
  return fmt::format("{}/crates/{}-{}", built_notes_folder, name, version);
}

std::vector<LicenceFile> licences_of(const CrateMark& crate, const LibraryView& view) {
  std::vector<LicenceFile> licences;
  // Rust's own lie in the note on conda-forge's package, or where rustup puts them.
  for (const char* place : {"share/wheelworks/packages/rust/licenses", "share/doc/rust", ""}) {
    if ((crate.name == standard_library) == (*place == '\0')) continue;
    for (const std::string& name : view.list(crate.folder / place)) {
      if (!is_licence_name(name) || name.ends_with(".html")) continue;
      if (const auto text = view.read(crate.folder / place / name)) licences.push_back({name, *text});
      for (const LicenceFile& inner : licences_in(view, crate.folder / place / name))
        licences.push_back({name + '/' + inner.name, inner.content});
    }
  }
  return licences;
}

std::vector<BundledLibrary> static_libraries_in(const std::vector<Binary>& binaries,
                                                const LibraryView& view) {
  std::map<std::string, BundledLibrary> found;
  for (const Binary& binary : binaries) {
    for (std::string_view mark : binary.elf.origin_marks) {
      if (!take_prefix(mark, archive_mark)) continue;
      const std::string path = replace_all(mark, marked_slash, "/");
      // A Python package may ship an archive with the marks of its own build, which say nothing of this one.
      if (!found.contains(path) && (view.find(path) || was_made_by_a_script(view, base_name(path))))
        found[path] = {
            .soname = base_name(path), .member = binary.member, .source = find_archive(path, view)};
    }
    // Link-time optimisation compiles a member anew, and keeps only the mark that its compiler gave it.
    for (const Mount& mount : view.mounts) {
      const LibraryOrigin* origin = mount.provenance ? &*mount.provenance : nullptr;
      if (origin == nullptr || origin->kind == LibraryOrigin::Kind::place) continue;
      const auto is_its = [&](const std::string& mark) { return mark.ends_with(" in " + origin->name); };
      if (std::ranges::any_of(binary.elf.processor_marks, is_its))
        found.try_emplace(origin->name, BundledLibrary{origin->name, binary.member, {.provenance = *origin}});
    }
  }
  return transformed(found, [](const auto& each) { return each.second; });
}

std::vector<LibraryOrigin> crates_in(const std::vector<Binary>& binaries, const LibraryView& view) {
  std::map<std::string, LibraryOrigin> found;  // by purl
  for (const Binary& binary : binaries) {
    for (const std::string& mark : binary.elf.origin_marks) {
      const std::optional<CrateMark> crate = CrateMark::parse(mark);
      if (!crate) continue;
      const std::string purl =
          fmt::format("pkg:{}/{}@{}", crate->name == standard_library ? "generic" : "cargo", crate->name,
                      escape_url(crate->version));
      if (found.contains(purl)) continue;
      found[purl] = {.kind = LibraryOrigin::Kind::package,
                     .name = crate->name,
                     .version = crate->version,
                     .licence = crate->licence,
                     .licences = licences_in(view, crate->noted_folder()),
                     .package_url = purl};
      // Those of a library's crate lie with that library.
      if (found[purl].licences.empty()) found[purl].licences = licences_of(*crate, view);
    }
  }
  return transformed(found, [](const auto& each) { return each.second; });
}

}  // namespace ww::wheel
