#include "formats/wheel/package_notes.h"

#include <fmt/core.h>

#include <algorithm>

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

// Where /lib is a link to /usr/lib, a package may list its files under either.
bool lists(const std::string& listing, const std::string& path) {
  constexpr std::string_view usr = "/usr";
  return contains(listing, '\n' + path + '\n') ||
         (path.starts_with("/usr/lib") && contains(listing, '\n' + path.substr(usr.size()) + '\n'));
}

std::string distribution(const LibraryView& view) {
  for (const std::string& line : split_lines(view.read("/etc/os-release").value_or(""))) {
    if (line.starts_with("ID=")) return replace_all(line.substr(3), "\"", "");
  }
  return "debian";
}

LibraryOrigin describe_debian_package(const LibraryView& view, const std::string& status,
                                      const std::string& package) {
  LibraryOrigin provenance{.kind = LibraryOrigin::Kind::package, .name = package};
  const std::size_t at = status.find(fmt::format("\nPackage: {}\n", package));
  if (at != std::string::npos) {
    provenance.version =
        join(packaging::field_values(std::string_view(status).substr(at + 1), "Version"), "");
    provenance.package_url = fmt::format("pkg:deb/{}/{}@{}", distribution(view), escape_url(package, ":"),
                                         escape_url(provenance.version, ":"));
  }
  std::string copyright = view.read("/usr/share/doc/" + package + "/copyright").value_or("");
  if (!copyright.empty()) provenance.licences.push_back({"copyright", std::move(copyright)});
  return provenance;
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

bool was_made_by_a_script(const LibraryView& view, const std::string& soname) {
  return std::ranges::any_of(view.list(built_notes_folder), [&](const std::string& step) {
    return !notes_with(view, fs::path(built_notes_folder) / step, "Stem", library_stem(soname)).empty();
  });
}

void attribute_to_debian_packages(const LibraryView& view, const std::vector<BundledLibrary*>& libraries) {
  std::vector<FoundFile*> unknown;
  for (BundledLibrary* library : libraries) {
    // Reading every package's list takes a while, and none installs elsewhere.
    const std::string& path = library->source.path.native();
    const bool may_be_packaged =
        path.starts_with("/usr/") || path.starts_with("/lib") || path.starts_with("/opt/");
    if (library->origin().kind == LibraryOrigin::Kind::place && may_be_packaged)
      unknown.push_back(&library->source);
  }
  if (unknown.empty()) return;

  const fs::path database = "/var/lib/dpkg";
  const std::string status = '\n' + view.read(database / "status").value_or("");
  std::vector<std::string> names = view.list(database / "info");
  std::erase_if(names, [](const std::string& name) { return !name.ends_with(".list"); });
  // Packages of libraries are nearly always named with their architecture.
  std::ranges::stable_partition(names, [](const std::string& name) { return contains(name, ":"); });
  for (const std::string& name : names) {
    const std::string listing = view.read(database / "info" / name).value_or("");
    const std::string package = name.substr(0, std::min(name.find(':'), name.rfind('.')));
    std::erase_if(unknown, [&](FoundFile* file) {
      if (!lists(listing, file->path)) return false;
      file->provenance = describe_debian_package(view, status, package);
      return true;
    });
    if (unknown.empty()) return;
  }
}

}  // namespace ww::wheel
