#include "formats/elf/loader_config.h"

#include <set>

#include "core/base/file.h"
#include "core/base/text.h"

namespace ww::elf {
namespace {

// Such a file lists folders, and includes other files by a pattern in the last part of a path.
// NOLINTNEXTLINE(misc-no-recursion): each text is read once
void read_config(const ImageFiles& files, const fs::path& path, std::set<std::string>& seen,
                 std::vector<std::string>& folders) {
  const std::optional<std::string> text = files.read(path);
  if (!text || !seen.insert(*text).second) return;
  for (const std::string& whole_line : split_lines(*text)) {
    const std::string line(trim(whole_line.substr(0, whole_line.find('#'))));
    if (line.starts_with('/')) folders.push_back(line);
    if (!line.starts_with("include")) continue;
    const fs::path pattern = path.parent_path() / trim(line.substr(std::string_view("include").size()));
    for (const std::string& name : files.list(pattern.parent_path())) {
      if (matches_glob(pattern.filename(), name))
        read_config(files, pattern.parent_path() / name, seen, folders);
    }
  }
}

}  // namespace

std::vector<std::string> configured_library_folders(const ImageFiles& files) {
  std::set<std::string> seen;
  std::vector<std::string> folders;
  read_config(files, "/etc/ld.so.conf", seen, folders);
  return folders;
}

}  // namespace ww::elf
