#include "formats/wheel/finder.h"

#include "core/base/text.h"
#include "formats/wheel/links.h"
#include "formats/wheel/package_notes.h"

namespace ww::wheel {
namespace {

std::vector<fs::path> expand(const std::vector<std::string>& entries, const fs::path& origin) {
  std::vector<fs::path> folders;
  for (const std::string& entry : entries) {
    const auto rest = after_origin(entry);
    if (rest && !origin.empty()) folders.emplace_back(origin.native() + std::string(*rest));
    // Any other relative entry depends on the folder that Python is started in.
    if (entry.starts_with('/')) folders.emplace_back(entry);
  }
  return folders;
}

}  // namespace

SearchScope SearchScope::of(const elf::Summary& file, const fs::path& folder, const SearchScope& parent) {
  SearchScope scope;
  (file.uses_runpath ? scope.runpath : scope.rpath) = expand(file.search_path, folder);
  // The loader hands down no RUNPATH, but whoever linked with one meant its folders to be searched.
  scope.rpath.insert(scope.rpath.end(), parent.rpath.begin(), parent.rpath.end());
  scope.runpath.insert(scope.runpath.end(), parent.runpath.begin(), parent.runpath.end());
  if (file.uses_runpath) {
    scope.runpath.insert(scope.runpath.end(), scope.rpath.begin(), scope.rpath.end());
    scope.rpath.clear();
  }
  return scope;
}

Finder::Finder(const LibraryView& view, std::string_view architecture, Libc libc)
    : view_(view), architecture_(architecture), libc_(libc) {}

std::optional<FoundLibrary> Finder::find(const std::string& needed, const SearchScope& scope) {
  // A library without a soname is recorded by the path that the linker was given.
  if (needed.starts_with('/')) {
    if (auto file = usable_file(needed))
      return FoundLibrary{std::move(*file), fs::path(needed).parent_path()};
  }
  for (const fs::path& folder : folders(scope)) {
    if (auto file = usable_file(folder / base_name(needed))) return FoundLibrary{std::move(*file), folder};
  }
  return std::nullopt;
}

std::vector<fs::path> Finder::folders(const SearchScope& scope) {
  if (!system_folders_) system_folders_ = view_.system_folders();
  std::vector<fs::path> all;
  std::set<fs::path> seen;
  for (const auto* group :
       {&scope.rpath, &view_.library_path, &scope.runpath, &std::as_const(*system_folders_)}) {
    for (const fs::path& folder : *group) {
      if (seen.insert(folder).second) all.push_back(folder);
    }
  }
  return all;
}

std::optional<FoundFile> Finder::usable_file(const fs::path& path) {
  const auto [known, is_new] = tried_.try_emplace(path);
  if (!is_new) return known->second;
  std::optional<FoundFile> file = view_.find(path);
  if (!file) return std::nullopt;
  const MappedFile content(file->host);
  const bool usable = elf::has_magic(content.bytes()) && with_context(file->path.native(), [&] {
                        const elf::Header header = elf::Header::parse(content.bytes());
                        return header.is_loadable() &&
                               header.architecture() == elf::find_architecture(architecture_) &&
                               libc_of(elf::summarize(content.bytes())).value_or(libc_) == libc_;
                      });
  if (!usable) return std::nullopt;
  // A package brings others with it, so its mount does not say which one this is from.
  if (!file->provenance || file->provenance->kind == LibraryOrigin::Kind::place) {
    if (auto package = package_of(view_, file->path)) file->provenance = std::move(package);
  }
  known->second = std::move(file);
  return known->second;
}

}  // namespace ww::wheel
