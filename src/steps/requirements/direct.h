// A requirement that names a place, and not a project of an index.
#pragma once

#include <optional>
#include <string>

#include "model/recipe/recipe.h"

namespace ww::requirements {

struct DirectRequirement {
  std::string text;    // as it was written
  std::string label;   // the project's name if it is given, or else the end of its place
  std::string extras;  // "[test]"
  std::string marker;  // "; python_version < '3.12'"
  std::string place;   // the same for all spellings of one folder or URL
  // For "$SOURCE/helper", the path within that source, which is empty for its top. Otherwise `source` says
  // where it is.
  std::optional<std::string> in_source;
  recipe::Source source;
  bool is_named = false;            // so `label` must be the name of the project that is there
  bool has_unchecked_hash = false;  // any but the SHA-256 of a download
  bool is_wheel = false;
  bool is_archive = false;  // of a project to build

  // Takes "./helper", "name @ URL" and "git+URL@ref#subdirectory=folder", with paths relative to `folder`.
  // Nothing for any other requirement.
  static std::optional<DirectRequirement> parse(const std::string& text, const fs::path& folder);
};

}  // namespace ww::requirements
