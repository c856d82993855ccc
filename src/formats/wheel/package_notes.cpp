#include "formats/wheel/package_notes.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "formats/packaging/metadata.h"
#include "formats/wheel/licences.h"
#include "formats/wheel/links.h"

namespace ww::wheel {
namespace {

const std::string notes_folder = "share/wheelworks/packages";

const std::map<LibraryOrigin::Kind, std::string> kind_names{
    {LibraryOrigin::Kind::project, "project"},
    {LibraryOrigin::Kind::package, "package"},
    {LibraryOrigin::Kind::ready_built, "ready-built"}};

// The notes below `prefix` whose field `name` has this value.
std::vector<LibraryOrigin> notes_with(const LibraryView& view, const fs::path& prefix, std::string_view name,
                                      const std::string& value) {
  std::vector<LibraryOrigin> found;
  for (const std::string& package : view.list(prefix / notes_folder)) {
    const std::string about = view.read(prefix / notes_folder / package / "about").value_or("");
    if (!contains(packaging::field_values(about, name), value)) continue;
    const auto field = [&](std::string_view each) { return join(packaging::field_values(about, each), ""); };
    LibraryOrigin& origin = found.emplace_back(
        LibraryOrigin{.name = field("Name"),
                      .version = field("Version"),
                      .sha256 = field("SHA256"),
                      .licence = field("License"),
                      .licences = licences_in(view, prefix / notes_folder / package / "licenses"),
                      .package_url = field("Purl")});
    for (const auto& [kind, text] : kind_names) {
      if (text == field("Kind")) origin.kind = kind;
    }
  }
  return found;
}

}  // namespace

void add_note(store::Tree& tree, const PackageNote& note, const store::Store& store) {
  const LibraryOrigin& origin = note.origin;
  std::string about = fmt::format("Kind: {}\nName: {}\nVersion: {}\nLicense: {}\nPurl: {}\nSHA256: {}\n",
                                  kind_names.at(origin.kind), origin.name, origin.version,
                                  replace_all(origin.licence, "\n", " "), origin.package_url, origin.sha256);
  for (const std::string& file : note.files) about += fmt::format("File: {}\n", file);
  for (const std::string& stem : note.stems) about += fmt::format("Stem: {}\n", stem);
  const std::string folder = notes_folder + '/' + origin.name;
  tree.add(folder + "/about", store.put_entry(about));
  for (const LicenceFile& licence : origin.licences)
    tree.add(folder + "/licenses/" + licence.name, store.put_entry(licence.content));
}

std::vector<LicenceFile> noted_licences(const store::Tree& tree, const std::string& package,
                                        const store::Store& store) {
  std::vector<LicenceFile> licences;
  const store::Tree files = tree.subtree(fmt::format("{}/{}/licenses", notes_folder, package));
  for (const auto& [path, entry] : files.entries()) {
    if (entry.is_file()) licences.push_back({path, store.read_blob(entry.blob.digest)});
  }
  return licences;
}

std::optional<LibraryOrigin> package_of(const LibraryView& view, const fs::path& library) {
  for (fs::path prefix = library; prefix != prefix.parent_path();) {
    prefix = prefix.parent_path();
    const std::vector<LibraryOrigin> found =
        notes_with(view, prefix, "File", library.lexically_relative(prefix));
    if (!found.empty()) return found.front();
  }
  return std::nullopt;
}

std::optional<LibraryOrigin> source_of(const LibraryView& view, const std::string& soname) {
  std::optional<LibraryOrigin> own;
  bool has_downloaded = false;
  for (const std::string& step : view.list(built_notes_folder)) {
    const fs::path prefix = fs::path(built_notes_folder) / step;
    has_downloaded = has_downloaded || view.find(prefix / downloaded_mark);
    for (const LibraryOrigin& origin : notes_with(view, prefix, "Stem", library_stem(soname))) {
      if (origin.kind != LibraryOrigin::Kind::project) return origin;
      own = origin;
    }
  }
  return has_downloaded ? std::nullopt : own;
}

}  // namespace ww::wheel
