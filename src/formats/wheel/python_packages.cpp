#include "formats/wheel/python_packages.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "core/base/text.h"
#include "formats/packaging/metadata.h"
#include "formats/packaging/requirement.h"
#include "formats/wheel/licences.h"
#include "formats/wheel/wheel_file.h"

namespace ww::wheel {
namespace {

// The .dist-info folders in `folder`, as `pip --target` leaves them, and in its site-packages.
std::vector<fs::path> packages_in(const LibraryView& view, const fs::path& folder) {
  std::vector<fs::path> sites{folder};
  for (const std::string& name : view.list(folder / "lib")) {
    if (name.starts_with("py")) sites.push_back(folder / "lib" / name / "site-packages");
  }
  std::vector<fs::path> packages;
  for (const fs::path& site : sites) {
    for (const std::string& name : view.list(site)) {
      if (name.ends_with(".dist-info")) packages.push_back(site / name);
    }
  }
  return packages;
}

// By their paths in the view. A package's data files lie outside of site-packages.
std::vector<fs::path> files_of(const LibraryView& view, const fs::path& info) {
  std::vector<fs::path> files;
  for_each_record_row(view.read(info / "RECORD").value_or(""), [&](const RecordRow& row) {
    files.push_back((info.parent_path() / row.path).lexically_normal());
  });
  return files;
}

// All that the package installed, since those of its libraries often lie apart from its own.
std::vector<LicenceFile> licences_of_python_package(const LibraryView& view, const fs::path& info,
                                                    const std::string& metadata) {
  static const RE2 third_party(R"((?i)third[-_]?party[^.]*(\.txt|\.md)?)", RE2::Latin1);
  static const RE2 lead(R"(^(\.\./)+|^[^/]+\.dist-info/(licenses/)?)", RE2::Latin1);
  // Before PEP 639, these lay beside METADATA.
  const std::vector<fs::path> declared =
      transformed(packaging::field_values(metadata, "License-File"),
                  [&](const std::string& file) { return info / base_name(file); });
  std::vector<LicenceFile> licences;
  for (const fs::path& path : files_of(view, info)) {
    const std::string file = path.filename();
    const bool is_text = path.native().starts_with((info / "licenses/").native()) ||
                         contains(declared, path) || is_licence_name(file) ||
                         RE2::FullMatch(file, third_party);
    // Another package may have overwritten a file at the top of site-packages.
    if (!is_text || path.parent_path() == info.parent_path()) continue;
    std::string name = path.lexically_relative(info.parent_path());
    RE2::Replace(&name, lead, "");
    if (const std::optional<std::string> text = view.read(path)) licences.push_back({name, *text});
  }
  return licences;
}

LibraryOrigin describe_python_package(const LibraryView& view, const fs::path& info,
                                      const fs::path& library) {
  const std::string text = view.read(info / "METADATA").value_or("");
  const packaging::Metadata metadata = packaging::parse_metadata(text);
  const std::string name = packaging::normalize_project_name(metadata.name);
  LibraryOrigin origin{
      .kind = LibraryOrigin::Kind::package,
      .licences = licences_of_python_package(view, info, text),
      .package_url = fmt::format("pkg:pypi/{}@{}", escape_url(name), escape_url(metadata.version))};
  // A digest in its name, unlike a date, shows that the package itself bundled it. The package's texts cover
  // it, but the package's name, version and terms are not its own.
  const std::string file = library.filename();
  if (RE2::PartialMatch(file, R"(-[0-9a-f]{8}\.)") && !RE2::PartialMatch(file, R"(-20\d{6}\.)")) {
    origin.name = file.substr(0, file.find(".so"));
    origin.package_url += '#' + escape_url(library.lexically_relative(info.parent_path()).native(), "/");
  } else {
    origin.name = name;
    origin.version = metadata.version;
    origin.licence = join(packaging::field_values(text, "License-Expression"), "");
  }
  return origin;
}

}  // namespace

std::optional<LibraryOrigin> python_package_of(const LibraryView& view, const FoundFile& library,
                                               std::vector<fs::path> environments) {
  for (fs::path above = library.path; above.has_relative_path(); above = above.parent_path())
    environments.push_back(above.parent_path());
  const MappedFile wanted(library.host);
  std::optional<LibraryOrigin> copied_from;
  for (const fs::path& folder : environments) {
    for (const fs::path& info : packages_in(view, folder)) {
      for (const fs::path& path : files_of(view, info)) {
        if (path == library.path) return describe_python_package(view, info, path);
        if (copied_from || !contains(path.native(), ".so")) continue;
        if (const auto file = view.find(path); file && MappedFile(file->host).bytes() == wanted.bytes())
          copied_from = describe_python_package(view, info, path);
      }
    }
  }
  return copied_from;
}

}  // namespace ww::wheel
