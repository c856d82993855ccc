#include "exec/script/left_libraries.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "exec/script/spec.h"
#include "formats/elf/summary.h"
#include "formats/wheel/licences.h"
#include "formats/wheel/linked_code.h"
#include "formats/wheel/links.h"
#include "formats/wheel/package_notes.h"
#include "formats/wheel/python_packages.h"
#include "formats/zip/reader.h"

namespace ww::script {
namespace {

// By their paths in the view. One that is not there has no file.
using Libraries = std::map<fs::path, std::optional<wheel::FoundFile>>;

struct Needs {
  Libraries libraries;
  std::set<std::string> origin_marks;
};

// Adds all that `bytes` may load. `folders` are those of the files that load it. Looking in too many only
// keeps a file in vain.
void follow_needs(const wheel::LibraryView& view, std::string_view bytes, const fs::path& origin,
                  std::vector<fs::path> folders, Needs& needs) {
  if (!elf::has_magic(bytes) || !elf::Header::parse(bytes).is_loadable()) return;
  const elf::Summary summary = elf::summarize(bytes);
  needs.origin_marks.insert(summary.origin_marks.begin(), summary.origin_marks.end());
  for (const std::string& folder : summary.search_path)
    folders.emplace_back(
        replace_all(replace_all(folder, "${ORIGIN}", "$ORIGIN"), "$ORIGIN", origin.native()));
  for (const std::string& name : summary.needed) {
    for (const fs::path& folder : folders) {
      const fs::path path = (folder / name).lexically_normal();
      if (!path.is_absolute() || needs.libraries.contains(path)) continue;
      const std::optional<wheel::FoundFile>& file = needs.libraries[path] = view.find(path);
      if (file) follow_needs(view, MappedFile(file->host).bytes(), path.parent_path(), folders, needs);
    }
  }
}

bool is_library(const fs::path& path) {
  const std::string name = path.filename();
  return (name.ends_with(".so") || name.ends_with(".a") || contains(name, ".so.")) &&
         !contains(path.native(), "/site-packages/") && !contains(name, ".cpython-");
}

// What lies in the folders in which a script worked.
class WorkFolders {
 public:
  WorkFolders(const std::vector<fs::path>& folders, const fs::path& project) {
    for (const fs::path& folder : folders) walk(folder);
    // The licences in and above the project's folder are its own, and say nothing of what it downloaded.
    for (fs::path own = project; own.has_relative_path(); own = own.parent_path()) licences_.erase(own);
  }

  std::set<std::string> stems() const {
    const auto all = std::views::keys(libraries_);
    return {all.begin(), all.end()};
  }

  std::optional<fs::path> source_of(const std::string& stem) const {
    const auto [first, last] = libraries_.equal_range(stem);
    std::set<fs::path> found;
    for (auto each = first; each != last; ++each) {
      fs::path folder = each->second;
      while (folder.has_relative_path() && !licences_.contains(folder)) folder = folder.parent_path();
      if (licences_.contains(folder)) found.insert(folder);
    }
    if (!found.empty()) return *found.begin();
    for (const auto& [folder, files] : licences_) {
      const std::string words = '-' + to_lower(release_in(folder).name) + '-';
      for (const std::string& name : wheel::names_of_library(stem)) {
        if (contains(words, '-' + name + '-')) return folder;
      }
    }
    return std::nullopt;
  }

  wheel::LibraryOrigin describe(const fs::path& source, const std::string& stem) const {
    wheel::LibraryOrigin origin = release_in(source);
    // mktemp makes its folders private, and their names are others in each build.
    if (fs::status(source).permissions() == fs::perms::owner_all)
      origin = {.kind = origin.kind, .name = stem};
    for (const std::string& name : licences_.at(source))
      origin.licences.push_back({name, read_file(source / name)});
    return origin;
  }

 private:
  // Of a folder such as "yaml-0.2.5".
  static wheel::LibraryOrigin release_in(fs::path folder) {
    // lz4's library has a licence of its own, in lib/.
    if (folder.filename() == "lib" || folder.filename() == "src") folder = folder.parent_path();
    static const RE2 versioned(R"((.+?)[-_]v?(\d+\.\w.*))", RE2::Latin1);
    wheel::LibraryOrigin origin{.kind = wheel::LibraryOrigin::Kind::package, .name = folder.filename()};
    RE2::FullMatch(folder.filename().native(), versioned, &origin.name, &origin.version);
    return origin;
  }

  // No symlink is followed, since one may lead to the host's files.
  void walk(const fs::path& top) {
    std::error_code ignored;
    if (!fs::is_directory(fs::symlink_status(top, ignored))) return;
    for (fs::recursive_directory_iterator each(top, fs::directory_options::skip_permission_denied, ignored),
         end;
         each != end; each.increment(ignored)) {
      if (!fs::is_regular_file(each->symlink_status(ignored))) continue;
      const std::string name = each->path().filename();
      const fs::path folder = each->path().parent_path();
      if (is_library(each->path())) libraries_.emplace(wheel::library_stem(name), folder);
      // One at the top of a work folder belongs to no source in it.
      if (each.depth() > 0 && wheel::is_licence_name(name)) licences_[folder].insert(name);
    }
  }

  std::multimap<std::string, fs::path> libraries_;  // the folders of each, by its stem
  std::map<fs::path, std::set<std::string>> licences_;
};

}  // namespace

void keep_left_libraries(store::Tree& output, wheel::LibraryView view,
                         const std::vector<std::string>& transient, const fs::path& cwd,
                         const store::Store& store) {
  std::vector<std::string> folders;
  for (const std::string& folder : split(trim(store.text_of(output.find_file(library_path_file))), ':')) {
    if (!folder.empty()) folders.push_back((cwd / folder).lexically_normal());
  }
  view.library_path.assign(folders.begin(), folders.end());
  Needs needs;
  for (const auto& [name, blob] : planner::wheels_in(output)) {
    // The repair says what is wrong with a damaged file.
    catch_fault(Fault::input, [&, &digest = blob.digest] {
      const MappedFile archive(store.verified_path(digest));
      for (const zip::Member& member : zip::read_members(archive.bytes())) {
        if (elf::has_magic(member.peek(4)))
          follow_needs(view, member.read().view(), "wheel", view.library_path, needs);
      }
    });
  }
  output.erase(left_folder);
  output.add(left_folder, store::TreeEntry::folder());
  const std::vector<fs::path> environments = transformed(
      view.list(paths::work), [](const std::string& name) { return fs::path(paths::work) / name; });
  std::map<std::pair<std::string, std::string>, wheel::PackageNote> notes;  // by folder and package
  for (const auto& [path, file] : needs.libraries) {
    const std::string name = path;
    const auto holds_it = [&](const std::string& folder) { return name.starts_with(folder + '/'); };
    if (!file || std::ranges::none_of(transient, holds_it)) continue;
    output.add(left_folder + name, store::TreeEntry::file(store.put_file(file->host)));
    if (const std::optional<wheel::LibraryOrigin> origin =
            wheel::python_package_of(view, *file, environments)) {
      wheel::PackageNote& note = notes[{path.parent_path(), origin->name}];
      note.origin = *origin;
      note.files.push_back(path.filename());
    }
  }
  for (const auto& [key, note] : notes) {
    store::Tree prefix;
    wheel::add_note(prefix, note, store);
    output.graft(left_folder + key.first, prefix);
  }
  for (const std::string& mark : needs.origin_marks) {
    const std::optional<wheel::CrateMark> crate = wheel::CrateMark::parse(mark);
    if (!crate) continue;
    for (const wheel::LicenceFile& licence : wheel::licences_of(*crate, view))
      output.add(left_folder + (crate->noted_folder() / licence.name).native(),
                 store.put_entry(licence.content));
  }
  output.add(library_path_file, store.put_entry(join(folders, ":")));
}

store::Tree note_built_libraries(const store::Tree& made, const std::vector<fs::path>& folders,
                                 const fs::path& project, const store::Store& store) {
  const WorkFolders work(folders, project);
  std::set<std::string> stems = work.stems();
  for (const auto& [path, entry] : made.entries()) {
    if (!entry.is_folder() && is_library(path)) stems.insert(wheel::library_stem(path));
  }
  std::map<std::string, wheel::PackageNote> notes;
  for (const std::string& stem : stems) {
    const std::optional<fs::path> source = work.source_of(stem);
    const wheel::LibraryOrigin origin =
        source ? work.describe(*source, stem)
               : wheel::LibraryOrigin{.kind = wheel::LibraryOrigin::Kind::project, .name = "the project"};
    notes.try_emplace(origin.name, wheel::PackageNote{.origin = origin}).first->second.stems.push_back(stem);
  }
  store::Tree prefix;
  for (const auto& [name, note] : notes) wheel::add_note(prefix, note, store);
  return prefix;
}

}  // namespace ww::script
