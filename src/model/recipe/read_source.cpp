// `source`, and the downloads in `files`.
#include <fmt/core.h>

#include <set>

#include "core/base/text.h"
#include "model/recipe/sections.h"

namespace ww::recipe {
namespace {

std::vector<yaml::Value> addresses(const yaml::Value& value) {
  std::vector<yaml::Value> items = value.list();
  if (value && items.empty())
    value.fail(value.subject() + " has no address", "give one, or a list to try in order");
  return items;
}

bool check_url(const std::string& url, const yaml::Value& value) {
  const auto parts = split_once(url, "://");
  const std::string scheme = parts ? to_lower(parts->first) : "";
  if (!parts || (scheme != "http" && scheme != "https")) {
    value.fail("`url` must start with https:// or http://", "for a local file or folder, use `path`");
  } else if (parts->second.empty() || parts->second.starts_with('/')) {
    value.fail("this URL has no host");
  } else if (url.find_first_of(" \t") != std::string::npos) {
    value.fail("a URL cannot hold a space", "write it as %20; several URLs go in a list");
  } else {
    return true;
  }
  return false;
}

std::string last_segment(std::string_view url) {
  url = url.substr(0, url.find_first_of("?#"));
  url.remove_prefix(url.find("://") + 3);
  const std::size_t slash = url.rfind('/');
  return slash == std::string_view::npos ? "" : std::string(url.substr(slash + 1));
}

bool is_file_name(const std::string& name) {
  constexpr std::size_t longest = 255;
  return !name.empty() && name != "." && name != ".." && !contains(name, "/") && name.size() <= longest;
}

Download read_download(ValueReader& reader, const yaml::Mapping& section) {
  Download download{.sha256 = reader.filled(section["sha256"]).digest()};
  for (const yaml::Value& item : addresses(section["url"])) {
    const auto url = reader.line(item);
    if (url && check_url(*url, item)) download.urls.push_back(*url);
  }
  if (const auto name = reader.line(section["name"])) {
    if (!is_file_name(*name)) section["name"].fail("`name` takes a file name, with no folder");
    download.file_name = *name;
  } else if (!download.urls.empty()) {
    download.file_name = last_segment(download.urls.front());
    if (!is_file_name(download.file_name)) download.file_name = "download";
  }
  return download;
}

// As git judges it: a colon before any slash makes a URL or an ssh address.
bool is_local_repository(const std::string& address) {
  const std::size_t colon = address.find(':');
  return colon == std::string::npos || address.find('/') < colon;
}

GitSource read_git(ValueReader& reader, const yaml::Mapping& section) {
  GitSource git;
  for (const yaml::Value& item : addresses(section["git"])) {
    const auto address = reader.line(item);
    if (address)
      git.urls.push_back(is_local_repository(*address) ? reader.absolute(*address, item).string() : *address);
  }
  git.ref = reader.line(section["ref"]).value_or(git.ref);
  if (git.ref.find_first_of(" \t~^:?*[\\") != std::string::npos || contains(git.ref, "..")) {
    section["ref"].fail(fmt::format("`{}` is not a branch, a tag or a commit", git.ref));
  }
  git.submodules = reader.filled(section["submodules"]).boolean().value_or(git.submodules);
  return git;
}

void refuse_keys_of_other_kinds(const yaml::Mapping& section, std::string_view kind) {
  using Owned = std::pair<std::string_view, std::string_view>;
  for (const auto& [key, owner] :
       {Owned{"sha256", "url"}, Owned{"name", "url"}, Owned{"ref", "git"}, Owned{"submodules", "git"},
        Owned{"include", "path"}, Owned{"like_published", "pypi"}}) {
    if (!section[key] || kind == owner) continue;
    section[key].fail_key(fmt::format("`{}` goes with `{}`, not with `{}`", key, owner, kind), "remove it");
  }
}

std::string read_subdir(ValueReader& reader, const yaml::Value& value, const Source& source) {
  const fs::path subdir = (fs::path(reader.line(value).value_or(".")) / "").lexically_normal().parent_path();
  if (subdir.empty() || subdir == ".") return {};
  const auto* local = std::get_if<PathSource>(&source.origin);
  if (subdir.is_absolute() || *subdir.begin() == "..") {
    value.fail("`subdir` must lie inside the source", "write it relative to the source's top");
  } else if (local != nullptr && !reader.files().are_given() && fs::is_directory(local->path) &&
             !fs::is_directory(local->path / subdir)) {
    value.fail(fmt::format("there is no folder {}", (local->path / subdir).native()),
               "it is relative to `path`");
  }
  return subdir;
}

}  // namespace

std::vector<std::string> read_patterns(ValueReader& reader, const yaml::Value& value) {
  std::vector<std::string> patterns;
  for (const yaml::Value& item : value.list()) {
    const std::string pattern = reader.line(item).value_or("*");
    if (pattern.starts_with('!') || contains('/' + pattern + '/', "/../") ||
        pattern.find_first_not_of("./") == std::string::npos) {
      item.fail(fmt::format("`{}` is not a pattern of files inside the source", pattern),
                "write it as in .gitignore, without `!`: docs/, *.mo, /src/**/generated.c");
    }
    patterns.push_back(pattern);
  }
  return patterns;
}

std::optional<Source> read_source(ValueReader& reader, const yaml::Value& value, AllowedNames scope) {
  if (!value) return std::nullopt;
  Source source{.where = value.key_place()};
  if (value.is_scalar()) {
    value.fail("`source` must say what kind it is",
               "write {path: ...}, {pypi: ...}, {url: ...} or {git: ...}");
    return source;
  }
  const yaml::Mapping section = value.mapping(keys_of("source"));
  const auto kind = section.one_of({"pypi", "url", "git", "path"});
  if (kind) refuse_keys_of_other_kinds(section, *kind);
  if (kind == "pypi")
    source.origin =
        PypiSource{.requirement = reader.line(section["pypi"]).value_or(""),
                   .like_published = reader.filled(section["like_published"]).boolean().value_or(false)};
  if (kind == "url") source.origin = read_download(reader, section);
  if (kind == "git") source.origin = read_git(reader, section);
  if (kind == "path") source.origin = PathSource{reader.existing_path(section["path"]).value_or("")};
  source.subdir = read_subdir(reader, section["subdir"], source);
  source.include = read_patterns(reader, section["include"]);
  source.exclude = read_patterns(reader, section["exclude"]);
  source.history = reader.filled(section["history"]).boolean();
  if (section["history"] && kind && kind != "git" && kind != "path")
    section["history"].fail("an archive has no git history", "remove `history`, or use a `git` source");
  source.patches = reader.patches(section["patches"]);
  source.version = reader.text(section["version"], {.commit = scope.commit || kind == "git"});
  return source;
}

std::vector<Download> read_files(ValueReader& reader, const yaml::Value& value) {
  std::vector<Download> files;
  std::set<std::string> names;
  for (const yaml::Value& item : value.list()) {
    const yaml::Mapping section = item.mapping(keys_of("file"));
    section.required("url");
    const Download& file = files.emplace_back(read_download(reader, section));
    if (!file.urls.empty() && !names.insert(file.file_name).second) {
      item.fail(fmt::format("two files would be called `{}`", file.file_name), "give one of them a `name`");
    }
  }
  return files;
}

AllowedNames with_commit_of(const std::optional<Source>& source, AllowedNames scope) {
  scope.commit = scope.commit || (source && std::holds_alternative<GitSource>(source->origin));
  return scope;
}

}  // namespace ww::recipe
