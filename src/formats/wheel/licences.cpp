#include "formats/wheel/licences.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/base/text.h"
#include "formats/wheel/links.h"
#include "formats/wheel/sbom.h"

namespace ww::wheel {
namespace {

bool is_gcc_runtime(const std::string& stem) {
  return matches_any(stem, {"libatomic", "libcaf_single", "libcxxsupplement", "libgcc", "libgcc_*", "libgcov",
                            "libgfortran", "libgomp", "libitm", "libquadmath", "libstdc++*", "libsupc++"});
}

// "/usr/share" for a library in /usr/lib64 or /usr/lib/x86_64-linux-gnu.
fs::path share_folder_of(const BundledLibrary& library) {
  static const RE2 in_prefix(R"((.+)/lib(?:64)?/.*)", RE2::Latin1);
  std::string prefix = "/usr/local";
  RE2::FullMatch(library.source.path.native(), in_prefix, &prefix);
  return prefix + "/share";
}

// The paths and texts of the wheel's own licence files, in lower case.
std::string own_licences(const WheelFile& wheel) {
  std::string texts;
  for (const zip::Member& member : wheel.members()) {
    if (member.name.starts_with(wheel.info_path("licenses/")) ||
        is_licence_name(fs::path(member.name).filename()))
      texts += fmt::format("{}\n{}\n", member.name, member.read().view());
  }
  return to_lower(texts);
}

bool is_named_in(const std::string& texts, const BundledLibrary& library) {
  std::vector<std::string> names = names_of_library(library.soname);
  if (library.origin().kind != LibraryOrigin::Kind::place) names.push_back(to_lower(library.origin().name));
  return std::ranges::any_of(names, [&](const std::string& name) {
    // A plain word, such as the "event" of most licences, counts only in a heading or a file's name.
    const std::string near = name.starts_with("lib") ? ".*" : ".{0,20}";
    const RE2 word(fmt::format("(?m)(^|/|^{0}[^a-z\\n]){1}([^a-z\\n]{0})?$", near, RE2::QuoteMeta(name)),
                   RE2::Latin1);
    return name.size() > 3 && RE2::PartialMatch(texts, word);
  });
}

std::string cure_for(const BundledLibrary& library) {
  switch (library.origin().kind) {
    case LibraryOrigin::Kind::recipe:
    case LibraryOrigin::Kind::local_recipe:
      return "name its licence under the library's `license_files`";
    case LibraryOrigin::Kind::ready_built:
      return "name the package that has its licence as `license_in`, under `bundled` in a file for "
             "--system-packages";
    default:
      return fmt::format(
          "add its licence, with its name, to the project's licence files, or install it in {}",
          (share_folder_of(library) / "licenses" / library_stem(library.soname)).native());
  }
}

}  // namespace

bool is_licence_name(const std::string& file_name) {
  static const RE2 usual(R"((?i)((un)?licen[cs]e|copying|copyright|notice).*|.*[-_.]licen[cs]e(\.\w+)?)",
                         RE2::Latin1);
  static const RE2 code_or_key(R"(.*\.(a|c|cc|cmake|cpp|cxx|h|hh|hpp|in|key|lic|o|pxd|py[cix]?|rs|sh|so))",
                               RE2::Latin1);
  return RE2::FullMatch(file_name, usual) && !RE2::FullMatch(file_name, code_or_key);
}

std::vector<LicenceFile> licences_in(const LibraryView& view, const fs::path& folder) {
  constexpr std::size_t most_entries = 1000;  // a symlink could make the walk endless
  std::vector<LicenceFile> licences;
  std::vector<std::string> paths = view.list(folder);
  for (std::size_t i = 0; i < std::min(paths.size(), most_entries); ++i) {
    const fs::path path = paths[i];
    if (const auto file = view.find(folder / path)) licences.push_back({path, read_file(file->host)});
    for (const std::string& name : view.list(folder / path)) paths.push_back(path / name);
  }
  return licences;
}

void complete_licences(BundledLibrary& library, const RepairOptions& options) {
  LibraryOrigin origin = library.origin();
  const fs::path share = share_folder_of(library);
  std::vector<std::string> names = names_of_library(library.soname);
  if (origin.kind != LibraryOrigin::Kind::place) names.push_back(origin.name);
  for (const std::string& name : names) {
    if (origin.licences.empty()) origin.licences = licences_in(options.libraries, share / "licenses" / name);
    if (!origin.licences.empty()) break;
    for (const std::string& file : options.libraries.list(share / "doc" / name)) {
      const std::optional<FoundFile> found = options.libraries.find(share / "doc" / name / file);
      if (found && is_licence_name(file)) origin.licences.push_back({file, read_file(found->host)});
    }
  }
  if (origin.licences.empty() && is_gcc_runtime(library_stem(library.soname)))
    origin.licences = options.gcc_licences;
  if (origin.licences.empty()) return;
  // An image is no package, and several of its libraries may each have a COPYING.
  if (origin.kind == LibraryOrigin::Kind::place) origin.name = library_stem(library.soname);
  library.source.provenance = std::move(origin);
}

Findings check_licences(const WheelFile& wheel, const std::vector<BundledLibrary>& libraries,
                        std::string_view how) {
  Findings findings;
  std::optional<std::string> own;
  for (const BundledLibrary& library : libraries) {
    const LibraryOrigin origin = library.origin();
    if (!origin.licences.empty() || origin.kind == LibraryOrigin::Kind::project) continue;
    if (!own) own = own_licences(wheel);
    const bool is_covered = origin.kind == LibraryOrigin::Kind::local_recipe && !own->empty();
    if (is_covered || is_named_in(*own, library)) continue;
    findings.push_back(guard_finding("missing-license", library.member,
                                     fmt::format("{} (from {}) {}, and no licence text was found for it",
                                                 library.member, origin_of(origin), how),
                                     cure_for(library)));
  }
  return findings;
}

}  // namespace ww::wheel
