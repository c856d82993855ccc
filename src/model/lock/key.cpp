#include "model/lock/key.h"

#include "core/base/digest.h"
#include "core/base/text.h"

namespace ww::lock {
namespace {

std::string prefixed(const char* prefix, const std::string& field) {
  return field.empty() ? "" : prefix + field;
}

std::vector<std::string> words_of_name(const Key& key) {
  switch (key.kind) {
    case Kind::all_platforms:
      return {"all platforms"};
    case Kind::history:
      return {key.owner, "source history"};
    case Kind::file:
      return {key.owner, key.subject.empty() ? "file" : "files", key.subject};
    case Kind::requirements: {
      const std::string platform = join_names({key.libc, key.architecture}, " ");
      return {join_names({key.record, key.python}), key.purpose, "requirements",
              prefixed("with ", replace_all(key.own_wheels, " ", " with ")),
              platform == "x86_64" ? "" : prefixed("on ", platform)};
    }
    case Kind::image:
      return {"image", key.subject, key.architecture, key.python,
              key.purpose + prefixed("-for-", key.target)};
    case Kind::step:
      return {"downloads of", key.subject};
    case Kind::git_refs:
      return {"download git", key.request()};
    case Kind::git_commit:
      return {"download commit", key.request()};
    case Kind::package:
      return {"download package", key.request()};
    case Kind::index:
      return {"download index", key.request()};
    default:
      return {key.owner, kind_names.at(static_cast<std::size_t>(key.kind)), key.request(), key.architecture};
  }
}

}  // namespace

Key Key::apart_for(const std::vector<std::string>& asked) const {
  Key apart = *this;
  apart.digest = Digest::of(digest + join(asked, "\n")).short_hex();
  return apart;
}

std::string Key::request() const {
  return join_names({subject, detail}, " ");
}

std::optional<std::string> Key::url() const {
  const bool is_whole = !contains(request(), "?") && !contains(request(), "***");
  if (!is_download() || kind == Kind::package || kind == Kind::index || !is_whole) return std::nullopt;
  return subject;
}

std::string Key::name() const {
  return join_names(words_of_name(*this), " ") + (digest.empty() ? "" : " (" + digest + ")");
}

}  // namespace ww::lock
