#include "steps/requirements/lock_inputs.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/base/text.h"
#include "formats/packaging/requirement.h"
#include "formats/packaging/toml.h"
#include "formats/yaml/document.h"

namespace ww::requirements {
namespace {

using packaging::Toml;

std::string with_marker(const std::string& requirement, const std::string& marker) {
  return marker.empty() ? requirement : requirement + " ; " + marker;
}

std::string at_path(const fs::path& lock, const std::string& path) {
  return (lock.parent_path() / path).lexically_normal();
}

void check_local_file(const fs::path& file, const Toml& hash) {
  const std::string listed = replace_all(hash.text, "sha256:", "");
  if (!listed.empty() && fs::is_regular_file(file) && digest_of_file(file).hex() != listed)
    packaging::refuse(hash.where, fs::proximate(file).native() + " no longer has this hash");
}

// A package for which a lock lists only wheels has no digest for an sdist, and so is refused where it is
// built.
void add_digests(const fs::path& lock, const Toml& package, FileContents& contents) {
  ListedDigests listed{.place = fmt::format("{}:{}", lock.filename().native(), package["name"].where.line),
                       .requirement = package["name"].text + "==" + package["version"].text};
  std::vector<Toml> files = package["wheels"].children;
  files.push_back(package["sdist"]);
  for (const Toml& file : files) {
    std::string digest = file["hashes"]["sha256"].text;
    if (RE2::FullMatch(file["hash"].text, "sha256:(.*)", &digest) || !digest.empty())
      listed.sha256.push_back(digest);
  }
  if (!listed.sha256.empty()) contents.digests.push_back(std::move(listed));
}

// Such a marker may ask which extras and groups were chosen: none, and the default ones.
std::string for_default_choice(std::string marker, const std::vector<std::string>& groups) {
  static const RE2 question(R"re((['"]([\w.-]+)['"]\s+(not\s+)?in\s+(extras|dependency_groups)))re");
  for (std::string whole, name, negation, kind;
       RE2::PartialMatch(marker, question, &whole, &name, &negation, &kind);) {
    const bool holds = (kind != "extras" && contains(groups, name)) == negation.empty();
    marker = replace_all(marker, whole, holds ? "python_version >= '0'" : "python_version < '0'");
  }
  return marker;
}

void read_pylock(const fs::path& path, const Toml& top, FileContents& contents) {
  if (!top["lock-version"].text.starts_with("1."))
    packaging::refuse(top["lock-version"].where, path.filename().native() + " has no `lock-version` 1");
  for (const Toml& package : top["packages"].children) {
    const std::string& name = package["name"].text;
    std::string requirement = name + (package["version"] ? "==" + package["version"].text : "");
    const auto place_of = [&](const Toml& table) {
      return table["url"] ? table["url"].text : at_path(path, table["path"].text);
    };
    std::vector<std::string> fragment;
    if (const Toml& vcs = package["vcs"]) {
      requirement = fmt::format("{} @ {}+{}{}@{}", name, vcs["type"].text, vcs["url"] ? "" : "file://",
                                place_of(vcs), vcs["commit-id"].text);
    } else if (const Toml& archive = package["archive"]) {
      requirement = name + " @ " + place_of(archive);
      if (!archive["url"]) check_local_file(place_of(archive), archive["hashes"]["sha256"]);
      if (archive["url"] && archive["hashes"]["sha256"])
        fragment.push_back("sha256=" + archive["hashes"]["sha256"].text);
    } else if (const Toml& directory = package["directory"]) {
      requirement = name + " @ " + place_of(directory);
    } else {
      add_digests(path, package, contents);
    }
    for (const char* kind : {"vcs", "archive", "directory"}) {
      if (const Toml& folder = package[kind]["subdirectory"])
        fragment.push_back("subdirectory=" + folder.text);
    }
    contents.requirements.push_back(
        with_marker(join_names({requirement, join(fragment, "&")}, "#"),
                    for_default_choice(package["marker"].text, top["default-groups"].texts())));
  }
}

// The place of a package that is not of an index, or nothing.
std::string place_in_uv_lock(const fs::path& path, const Toml& package) {
  const Toml& source = package["source"];
  std::string url;
  std::string commit;
  std::string folder = source["subdirectory"].text;
  if (RE2::FullMatch(source["git"].text, R"(([^?#]*).*#(\w+))", &url, &commit)) {
    RE2::PartialMatch(source["git"].text, "subdirectory=([^&#]*)", &folder);
    url = fmt::format("git+{}@{}", url, commit);
  }
  std::vector<std::string> fragment;
  const Toml& file = package["sdist"] || package["wheels"].children.empty()
                         ? package["sdist"]
                         : package["wheels"].children.front();
  if (source["url"]) {
    url = source["url"].text;
    fragment.push_back(replace_all(file["hash"].text, ":", "="));
  }
  if (source["path"]) check_local_file(at_path(path, source["path"].text), file["hash"]);
  for (const char* kind : {"path", "directory", "editable"}) {
    if (source[kind]) url = at_path(path, source[kind].text);
  }
  if (!folder.empty()) fragment.push_back("subdirectory=" + replace_all(folder, "%2F", "/"));
  return url.empty() ? "" : join_names({url, join_names(fragment, "&")}, "#");
}

// A virtual package is never installed, and stands for what it needs.
void add_needs(const Toml& needs, const std::string& outer_marker, const std::vector<Toml>& packages,
               FileContents& contents, std::set<std::string> passed = {}) {
  for (const Toml& each : needs.children) {
    const std::string& name = each["name"].text;
    const std::string marker =
        join_names({outer_marker, each["marker"] ? '(' + each["marker"].text + ')' : ""}, " and ");
    const auto stand_in = std::ranges::find_if(
        packages, [&](const Toml& one) { return one["name"].text == name && one["source"]["virtual"]; });
    if (stand_in == packages.end()) {
      const std::string extras = each["extra"] ? '[' + join(each["extra"].texts(), ",") + ']' : "";
      contents.requirements.push_back(with_marker(name + extras, marker));
    } else if (passed.insert(name).second) {
      add_needs((*stand_in)["dependencies"], marker, packages, contents, passed);
      for (const std::string& extra : each["extra"].texts())
        add_needs((*stand_in)["optional-dependencies"][extra], marker, packages, contents, passed);
      passed.erase(name);
    }
  }
}

// What `uv sync --no-dev` installs, less the project at the top, which is the user's own to build.
void read_uv_lock(const fs::path& path, const Toml& top, FileContents& contents) {
  if (top["version"].text != "1")
    packaging::refuse(top["version"].where, "this is not a uv.lock of version 1");
  const auto is_root = [](const Toml& package) {
    return package["source"]["editable"].text == "." || package["source"]["virtual"].text == ".";
  };
  std::map<std::string, std::string> places;
  for (const Toml& package : top["package"].children) {
    const std::string& name = package["name"].text;
    if (is_root(package) || package["source"]["virtual"]) {
      // The index's package of that name is someone else's.
      contents.constraints.push_back(name + "<0");
      continue;
    }
    if (const std::string place = place_in_uv_lock(path, package); !place.empty()) {
      places[name] = place;
      continue;
    }
    const std::vector<std::string> forks = package["resolution-markers"].texts();
    contents.constraints.push_back(with_marker(name + "==" + package["version"].text,
                                               forks.empty() ? "" : '(' + join(forks, ") or (") + ')'));
    add_digests(path, package, contents);
  }
  const std::vector<Toml>& packages = top["package"].children;
  const bool has_root = std::ranges::any_of(packages, is_root);
  for (const Toml& package : packages) {
    // A workspace with no project at its top installs all of its members.
    if (is_root(package) || (!has_root && package["source"]["virtual"]))
      add_needs(package["dependencies"], "", packages, contents);
    if (!has_root && package["source"]["editable"]) contents.requirements.push_back(package["name"].text);
  }
  for (const auto& [name, place] : places) contents.places.push_back(name + " @ " + place);
}

}  // namespace

bool is_foreign_lock(const fs::path& path) {
  return path.extension() == ".toml" || path.filename() == "uv.lock";
}

void read_foreign_lock(const fs::path& path, FileContents& contents) {
  const Toml top = packaging::parse_toml(yaml::read_text(path, std::size_t{64} << 20U), fs::proximate(path));
  (path.extension() == ".toml" ? read_pylock : read_uv_lock)(path, top, contents);
  contents.requires_python = join_names({contents.requires_python, top["requires-python"].text}, ",");
}

}  // namespace ww::requirements
