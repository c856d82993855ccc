#include "exec/script/left_libraries.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "formats/elf/summary.h"
#include "formats/zip/reader.h"

namespace ww::script {
namespace {

class LibrarySearch {
 public:
  LibrarySearch(const wheel::LibraryView& view, const std::vector<std::string>& transient,
                const store::Store& store)
      : view_(view), transient_(transient), store_(store) {}

  // `inherited` are the folders of those that load it. Looking in too many only keeps a file in vain.
  void follow(std::string_view bytes, const fs::path& origin, std::vector<fs::path> folders) {
    if (!elf::has_magic(bytes) || !elf::Header::parse(bytes).is_loadable()) return;
    const elf::Summary summary = elf::summarize(bytes);
    for (const std::string& folder : summary.search_path)
      folders.emplace_back(
          replace_all(replace_all(folder, "${ORIGIN}", "$ORIGIN"), "$ORIGIN", origin.native()));
    for (const std::string& name : summary.needed) {
      for (const fs::path& folder : folders) take((folder / name).lexically_normal(), folders);
    }
  }

  const store::Tree& found() const { return found_; }

 private:
  void take(const fs::path& path, const std::vector<fs::path>& folders) {
    if (!path.is_absolute() || !seen_.insert(path).second) return;
    const std::optional<wheel::FoundFile> file = view_.find(path);
    if (!file) return;
    if (std::ranges::any_of(transient_,
                            [&](const std::string& each) { return path.native().starts_with(each + '/'); }))
      found_.add(path.relative_path(), store::TreeEntry::file(store_.put_file(file->host)));
    follow(MappedFile(file->host).bytes(), path.parent_path(), folders);
  }

  const wheel::LibraryView& view_;
  const std::vector<std::string>& transient_;
  const store::Store& store_;
  std::set<fs::path> seen_;
  store::Tree found_;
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
  LibrarySearch search(view, transient, store);
  for (const auto& [name, blob] : planner::wheels_in(output)) {
    try {
      const MappedFile archive(store.verified_path(blob.digest));
      for (const zip::Member& member : zip::read_members(archive.bytes())) {
        if (elf::has_magic(member.peek(4))) search.follow(member.read().view(), "wheel", view.library_path);
      }
    } catch (const Error& error) {
      // The repair says what is wrong with a damaged file.
      if (error.fault() != Fault::input) throw;
    }
  }
  output.erase(left_folder);
  output.add(left_folder, store::TreeEntry::folder());
  output.graft(left_folder, search.found());
  output.add(library_path_file, store.put_entry(join(folders, ":")));
}

}  // namespace ww::script
