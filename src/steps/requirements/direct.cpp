#include "steps/requirements/direct.h"

#include <re2/re2.h>

#include "core/base/text.h"
#include "formats/packaging/requirement.h"
#include "net/http/url.h"

namespace ww::requirements {
namespace {

std::string fragment_field(const std::string& fragment, const std::string& name) {
  for (const std::string& field : split(fragment, '&')) {
    if (field.starts_with(name + '=')) return field.substr(name.size() + 1);
  }
  return {};
}

std::string local_path(const std::string& place, const fs::path& folder) {
  std::string path = place;
  if (RE2::Replace(&path, "^file:(//(localhost)?)?", "")) path = http::unescape_url(path);
  const fs::path whole = (folder / path).lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

// Takes the ref off `place`.
recipe::GitSource git_source(std::string& place, const fs::path& folder) {
  recipe::GitSource git;
  std::string url;
  if (std::string ref; RE2::FullMatch(place, R"((git\+\w+://[^/]*/[^@]*)@(.+))", &url, &ref)) {
    git.ref = ref;
    place = url;
  }
  url = place.substr(4);
  git.urls = {url.starts_with("file:") ? local_path(url, folder) : url};
  return git;
}

}  // namespace

std::optional<DirectRequirement> DirectRequirement::parse(const std::string& text, const fs::path& folder) {
  static const RE2 form(R"(\s*(?:([\w.-]+)\s*(\[[^\]]*\])?\s*@\s*)?)"
                        R"(((?:[\w.-]*/|\$SOURCE/|\$\{SOURCE\}/|file:|https?://|git\+\w+://)[^#\[;]*?))"
                        R"((?:#(\S*))?(\[[^\]]*\])?\s*(;.*)?)");
  DirectRequirement found{.text = text};
  std::string place;
  std::string fragment;
  std::string later_extras;
  if (!RE2::FullMatch(text, form, &found.label, &found.extras, &place, &fragment, &later_extras,
                      &found.marker))
    return std::nullopt;
  const std::string egg = fragment_field(fragment, "egg");
  found.is_named = !found.label.empty();
  if (!found.is_named) found.label = packaging::Requirement(egg).project;
  found.extras += later_extras;
  if (found.extras.empty()) RE2::PartialMatch(egg, R"((\[.*\]))", &found.extras);
  found.has_unchecked_hash = RE2::PartialMatch(fragment, R"((^|&)(md5|sha\d+)=)");
  found.source.subdir = fragment_field(fragment, "subdirectory");
  found.place = local_path(place, folder) + '#' + found.source.subdir;
  if (place.starts_with("git+")) {
    found.source.origin = git_source(place, folder);
  } else if (place.starts_with("http:") || place.starts_with("https:")) {
    const std::optional<Digest> sha256 = Digest::parse(fragment_field(fragment, "sha256"));
    if (sha256) found.has_unchecked_hash = false;
    fs::path path = place.substr(0, place.find('?'));
    // A wheel's name is read for its version, in which a URL spells the + as %2B.
    if (path.extension() == ".whl") path = http::unescape_url(path.native());
    found.source.origin = recipe::Download{.urls = {place}, .sha256 = sha256, .file_name = path.filename()};
  } else if (place.starts_with('$')) {
    found.in_source = local_path(place.substr(place.find('/') + 1), "");
    if (found.in_source == ".") found.in_source = "";
  } else {
    found.source.origin = recipe::PathSource{local_path(place, folder)};
  }
  const fs::path name = found.in_source == ""
                            ? "source"
                            : fs::path(local_path(place.substr(0, place.find('?')), "/")).filename();
  found.is_wheel = name.extension() == ".whl";
  found.is_archive = RE2::PartialMatch(name.native(), R"(\.(zip|tar|t[gbx]z|tar\.(gz|bz2|xz))$)");
  for (const std::string& each : {found.source.subdir, name.stem().native(), std::string("local")}) {
    if (found.label.empty()) found.label = packaging::Requirement(fs::path(each).filename().native()).project;
  }
  found.label = packaging::normalize_project_name(found.label);
  return found;
}

}  // namespace ww::requirements
