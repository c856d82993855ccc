#include "exec/script/left_libraries.h"

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "formats/elf/summary.h"
#include "formats/zip/reader.h"

namespace ww::script {
namespace {

// By their paths in the view. One that is not there has no file.
using Libraries = std::map<fs::path, std::optional<wheel::FoundFile>>;

// Adds all that `bytes` may load. `folders` are those of the files that load it. Looking in too many only
// keeps a file in vain.
void follow_needs(const wheel::LibraryView& view, std::string_view bytes, const fs::path& origin,
                  std::vector<fs::path> folders, Libraries& libraries) {
  if (!elf::has_magic(bytes) || !elf::Header::parse(bytes).is_loadable()) return;
  const elf::Summary summary = elf::summarize(bytes);
  for (const std::string& folder : summary.search_path)
    folders.emplace_back(
        replace_all(replace_all(folder, "${ORIGIN}", "$ORIGIN"), "$ORIGIN", origin.native()));
  for (const std::string& name : summary.needed) {
    for (const fs::path& folder : folders) {
      const fs::path path = (folder / name).lexically_normal();
      if (!path.is_absolute() || libraries.contains(path)) continue;
      const std::optional<wheel::FoundFile>& file = libraries[path] = view.find(path);
      if (file) follow_needs(view, MappedFile(file->host).bytes(), path.parent_path(), folders, libraries);
    }
  }
}

}  // namespace

void keep_left_libraries(store::Tree& output, wheel::LibraryView view,
                         const std::vector<std::string>& transient, const fs::path& cwd,
                         const store::Store& store) {
  std::vector<std::string> folders;
  for (const std::string& folder : split(trim(store.text_of(output.find_file(library_path_file))), ':')) {
    if (!folder.empty()) folders.push_back((cwd / folder).lexically_normal());
  }
  view.library_path.assign(folders.begin(), folders.end());
  Libraries libraries;
  for (const auto& [name, blob] : planner::wheels_in(output)) {
    // The repair says what is wrong with a damaged file.
    catch_fault(Fault::input, [&, &digest = blob.digest] {
      const MappedFile archive(store.verified_path(digest));
      for (const zip::Member& member : zip::read_members(archive.bytes())) {
        if (elf::has_magic(member.peek(4)))
          follow_needs(view, member.read().view(), "wheel", view.library_path, libraries);
      }
    });
  }
  output.erase(left_folder);
  output.add(left_folder, store::TreeEntry::folder());
  for (const auto& [path, file] : libraries) {
    const std::string name = path;
    const auto holds_it = [&](const std::string& folder) { return name.starts_with(folder + '/'); };
    if (file && std::ranges::any_of(transient, holds_it))
      output.add(left_folder + name, store::TreeEntry::file(store.put_file(file->host)));
  }
  output.add(library_path_file, store.put_entry(join(folders, ":")));
}

}  // namespace ww::script
