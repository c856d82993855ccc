#include "steps/image/conda/install.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "formats/elf/linking.h"
#include "formats/elf/strip.h"
#include "formats/elf/summary.h"
#include "formats/elf/tables.h"
#include "formats/wheel/package_notes.h"
#include "steps/image/conda/package.h"
#include "steps/image/conda/part.h"
#include "steps/image/embedded.h"

namespace ww::image {
namespace {

using store::TreeEntry;

bool is_never_read(const std::string& path) {
  return matches_any(path, {"share/man/*", "man/*", "share/info/*", "share/doc/*", "doc/*", "share/gtk-doc/*",
                            "share/locale/*", "etc/conda/*", "bin/.*", "*.opt-[12].pyc"});
}

void merge(store::Tree& tree, const std::string& path, const TreeEntry& entry) {
  if (!entry.is_folder()) tree.add(real_place(tree, path), entry);
}

void add_entry_point(store::Tree& tree, const std::string& entry_point, const std::string& prefix,
                     const store::Store& store) {
  const auto named = split_once(entry_point, "=");
  const auto callable = named ? split_once(named->second, ":") : std::nullopt;
  if (!named || !callable) throw Error(Fault::step, fmt::format("'{}' is not an entry point", entry_point));
  const std::string_view function = trim(callable->second);
  const std::string script = fmt::format(
      "#!{}/bin/python\nimport sys\nfrom {} import {}\nif __name__ == '__main__':\n    sys.exit({}())\n",
      prefix, trim(callable->first), function.substr(0, function.find('.')), function);
  tree.add(fmt::format("bin/{}", trim(named->first)), store.put_entry(script, true));
}

void place_python_package(store::Tree& tree, const UnpackedPackage& package, const std::string& prefix,
                          const store::Store& store) {
  const std::optional<std::string> library = standard_library(tree);
  if (!library) return;
  for (const auto& [path, entry] : package.files.entries()) {
    constexpr std::string_view scripts = "python-scripts/";
    if (path.starts_with("site-packages/")) {
      merge(tree, *library + '/' + path, entry);
    } else {
      merge(tree, path.starts_with(scripts) ? "bin/" + path.substr(scripts.size()) : path, entry);
    }
  }
  for (const std::string& entry_point : package.entry_points)
    add_entry_point(tree, entry_point, prefix, store);
}

// For a package with libraries, what a repair needs in order to say where they came from.
wheel::PackageNote note_on(const UnpackedPackage& package, const std::string& file, const Digest& digest) {
  const PackageName name = PackageName::of_file(file);
  wheel::PackageNote note{
      .origin = {.kind = wheel::LibraryOrigin::Kind::ready_built,
                 .name = name.name,
                 .version = name.version,
                 .sha256 = digest.hex(),
                 .licence = package.licence,
                 .package_url = fmt::format("pkg:conda/{}@{}?build={}&channel=conda-forge", name.name,
                                            escape_url(name.version, "!"), name.build)}};
  for (const auto& [path, text] : package.licences) note.origin.licences.push_back({path, text});
  for (const auto& [path, entry] : package.files.entries()) {
    if (entry.is_file() && matches_any(path, {"lib*/*.so", "lib*/*.so.*", "*/lib/lib*.so*", "*.a"}))
      note.files.push_back(path);
  }
  return note;
}

// Of the packages that one source gives, often only one has the texts. SQLite has none, and needs none.
void complete_licences(wheel::LibraryOrigin& origin, const std::vector<wheel::PackageNote>& others) {
  for (const wheel::PackageNote& other : others) {
    if (origin.licences.empty() && other.origin.version == origin.version &&
        other.origin.licence == origin.licence)
      origin.licences = other.origin.licences;
  }
  if (origin.licences.empty() &&
      matches_any(to_lower(origin.licence), {"blessing", "unlicense", "cc0-1.0", "*public?domain*"})) {
    origin.licences = {
        {"NOTICE", fmt::format("{} is in the public domain ({}).\n", origin.name, origin.licence)}};
  }
}

store::Tree combine(const std::vector<UnpackedPackage>& packages, const std::string& prefix,
                    const store::Store& store) {
  store::Tree tree;
  for (const UnpackedPackage& package : packages) {
    if (package.for_any_python) continue;
    for (const auto& [path, entry] : package.files.entries()) merge(tree, path, entry);
  }
  for (const UnpackedPackage& package : packages) {
    if (package.for_any_python) place_python_package(tree, package, prefix, store);
  }
  return tree;
}

// For each package, its unwanted lib/*.so. These are mostly for the linker, but some programs load them.
using Doubtful = std::vector<std::vector<std::string>>;

std::vector<std::string> libraries_loaded_by(const store::Blob& blob, const store::Store& store) {
  const MappedFile file(store.verified_path(blob.digest));
  try {
    return elf::summarize(file.bytes()).needed;
  } catch (const Error&) {
    return {};  // a script, or anything else that the loader would not take
  }
}

std::optional<std::string> without_debugging(std::string_view bytes) try {
  if (elf::has_magic(bytes) && elf::Header::parse(bytes).is_loadable()) {
    if (!elf::has_debugging_sections(elf::Tables(bytes))) return std::nullopt;
    return elf::strip(bytes).to_string();
  }
  std::string archive(bytes);
  elf::exclude_debugging(archive);
  return archive;
} catch (const Error&) {
  return std::nullopt;  // whatever uses it will say that it is damaged
}

void drop_unless_loaded(store::Tree& tree, const Doubtful& doubtful, const store::Store& store) {
  std::set<std::string> unloaded;
  for (const std::vector<std::string>& paths : doubtful) unloaded.insert(paths.begin(), paths.end());
  for (const auto& [path, entry] : tree.entries()) {
    if (entry.kind != TreeEntry::Kind::executable && !(entry.is_file() && contains(path, ".so"))) continue;
    for (const std::string& name : libraries_loaded_by(entry.blob, store)) unloaded.erase("lib/" + name);
  }
  for (const std::string& path : unloaded) tree.erase(path);
}

}  // namespace

void edit_files(const AssemblyContext& assembly, store::Tree& tree,
                std::initializer_list<const char*> patterns,
                const std::function<std::optional<std::string>(std::string_view)>& edit) {
  std::vector<std::pair<std::string, TreeEntry>> files;
  for (const auto& [path, entry] : tree.entries()) {
    if (entry.is_file() && matches_any(path, patterns)) files.emplace_back(path, entry);
  }
  parallel_for(files.size(), assembly.jobs, [&](std::size_t index) {
    assembly.cancel.check();
    store::Blob& blob = files[index].second.blob;
    const MappedFile file(assembly.store.verified_path(blob.digest));
    if (const auto edited = with_context(files[index].first, [&] { return edit(file.bytes()); }))
      blob = assembly.store.put_bytes(*edited);
  });
  for (const auto& [path, entry] : files) tree.add(path, entry);
}

void drop_debugging(const AssemblyContext& assembly, store::Tree& tree) {
  edit_files(assembly, tree, {"*.a", "*.o", "*.so", "*.so.*"}, without_debugging);
}

std::string real_place(const store::Tree& tree, const std::string& path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string::npos) return path;
  const TreeEntry* parent = tree.find(std::string_view(path).substr(0, slash));
  if (parent != nullptr && parent->is_folder()) return path;
  const fs::path whole(path);
  fs::path reached;
  for (const fs::path& part : whole.parent_path()) {
    reached = tree.resolve((reached / part).native()).value_or(reached / part);
  }
  return reached / whole.filename();
}

bool is_for_linking(const std::string& path) {
  if (path == "bin/pkg-config") return false;
  if (matches_any(path,
                  {"include/*", "lib/pkgconfig/*", "share/pkgconfig/*", "lib/cmake/*", "bin/*-config"})) {
    return true;
  }
  // Some libraries have their version before ".so", and no other name.
  return !matches_any(path, {"lib/*/*", "lib/*-*.so", "lib/*[0-9].[0-9]*.so"}) &&
         matches_any(path, {"lib/*.so", "lib/*.a", "lib/*.la"});
}

fs::path compiler_folder(const store::Tree& tree) {
  for (const auto& [path, entry] : tree.entries()) {
    if (matches_any(path, {"lib/gcc/*/specs"})) return fs::path(path).parent_path();
  }
  throw Error(Fault::step, "the image's `toolchain` has no gcc with a specs file",
              "name gcc_impl_{platform} in version 12 or later");
}

std::optional<std::string> standard_library(const store::Tree& installed) {
  const auto& entries = installed.entries();
  for (auto each = entries.lower_bound("lib/python3"); each != entries.end(); ++each) {
    if (!each->first.starts_with("lib/python3")) break;
    if (each->second.is_folder() && installed.find(each->first + "/os.py") != nullptr) return each->first;
  }
  return std::nullopt;
}

store::Tree install_packages(const AssemblyContext& assembly, const store::Tree& packages,
                             const std::string& prefix, const PackageFilter& wanted) {
  std::vector<std::pair<std::string, store::Blob>> files;
  for (const auto& [path, entry] : packages.entries()) {
    if (entry.is_file()) files.emplace_back(path, entry.blob);
  }
  // The largest first, so that the threads end together.
  std::ranges::stable_sort(files, std::greater(), [](const auto& file) { return file.second.size; });
  std::vector<UnpackedPackage> unpacked(files.size());
  Doubtful doubtful(files.size());
  std::vector<wheel::PackageNote> notes(files.size());
  parallel_for(files.size(), assembly.jobs, [&](std::size_t index) {
    const std::string& file = files[index].first;
    const Digest& digest = files[index].second.digest;
    const std::string name = PackageName::of_file(file).name;
    const auto keep = [&](const std::string& path) {
      if (wanted(name, path)) return !is_never_read(path);
      if (!path.ends_with(".so") || fs::path(path).parent_path() != "lib") return false;
      doubtful[index].push_back(path);
      return true;
    };
    unpacked[index] = with_context(file, [&] { return unpack_package(assembly, digest, prefix, keep); });
    notes[index] = note_on(unpacked[index], file, digest);
  });
  store::Tree tree = combine(unpacked, prefix, assembly.store);
  drop_unless_loaded(tree, doubtful, assembly.store);
  if (prefix == paths::shell) return tree;
  for (wheel::PackageNote note : notes) {
    if (prefix == "/usr") {
      // Nothing is bundled from the root, but its archives may be linked. They all go to its lib64.
      std::erase_if(note.files, [](const std::string& path) { return !path.ends_with(".a"); });
      for (std::string& path : note.files) path = "lib64/" + base_name(path);
    }
    complete_licences(note.origin, notes);
    if (!note.files.empty()) wheel::add_note(tree, note, assembly.store);
  }
  return tree;
}

store::TreeEntry embedded_script(const std::string& name, const store::Store& store) {
  return store.put_entry(embedded_files().at(name), true);
}

void wrap_program(store::Tree& tools, const std::string& program, const std::string& script,
                  const store::Store& store) {
  const store::TreeEntry* real = tools.find("bin/" + program);
  if (real == nullptr) return;
  tools.add(wrapped_programs + '/' + program, store::TreeEntry(*real));
  tools.add("bin/" + program, embedded_script(script, store));
}

}  // namespace ww::image
