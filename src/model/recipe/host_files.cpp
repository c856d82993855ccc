#include "model/recipe/host_files.h"

#include "core/base/error.h"
#include "core/base/folder.h"
#include "formats/yaml/document.h"

namespace ww::recipe {

bool HostFiles::has(const fs::path& file) const {
  std::error_code absent;
  return are_given_ ? texts_.contains(file) : fs::is_regular_file(file, absent);
}

std::string HostFiles::read(const fs::path& file, bool is_whole) const {
  if (!are_given_) return is_whole ? read_file(file) : yaml::read_text(file);
  if (!has(file))
    throw Error(Fault::input,
                "the recipe names " + file.filename().native() + ", which its statement does not hold",
                "a rebuild reads no file of this machine");
  return texts_.at(file);
}

std::optional<std::vector<std::string>> HostFiles::list(const fs::path& folder) const {
  if (!are_given_) return fs::is_directory(folder) ? std::optional(list_folder(folder)) : std::nullopt;
  std::vector<std::string> names;
  for (const auto& [path, text] : texts_) {
    if (path.parent_path() / "" == (folder / "").lexically_normal()) names.push_back(path.filename());
  }
  return names;
}

fs::path HostFiles::source_at(const fs::path& path) const {
  if (!are_given_) return path;
  for (const auto& [named, given] : sources_) {
    if (lies_in(path, given.place)) return path;
    if (path == named) return given.place;
    if (lies_in(path, named)) return given.place / path.lexically_relative(named);
  }
  return nowhere / path.filename();
}

std::optional<std::set<std::string>> HostFiles::source_digests() const {
  std::set<std::string> all;
  for (const auto& [named, given] : sources_) all.insert(given.digests.begin(), given.digests.end());
  return are_given_ ? std::optional(all) : std::nullopt;
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  const fs::path inside = path.lexically_normal().lexically_relative(folder);
  return !inside.empty() && *inside.begin() != "..";
}

}  // namespace ww::recipe
