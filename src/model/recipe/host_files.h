// All that a recipe names on the host goes through its HostFiles.
//
// In a build they are the host's own, and those that hold settings are kept for the wheel's statement. In a
// rebuild they are the statement's, so that a stranger's recipe can read nothing else.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/base/file.h"

namespace ww::recipe {

class HostFiles {
 public:
  enum class Form : std::uint8_t { patch, yaml, requirements };
  struct Kept {
    Form form = Form::patch;
    std::string text;
  };
  // A local source of a rebuild.
  struct GivenSource {
    fs::path place;                 // where the user has it
    std::set<std::string> digests;  // that a snapshot of it, or of a folder in it, may have
  };

  // No file lies below it, so a path that a rebuild was not given leads there.
  static inline const fs::path nowhere = "/proc/nowhere";

  HostFiles() = default;
  HostFiles(std::map<fs::path, std::string> texts, std::map<fs::path, GivenSource> sources)
      : are_given_(true), texts_(std::move(texts)), sources_(std::move(sources)) {}

  bool are_given() const { return are_given_; }
  bool has(const fs::path& file) const;
  // Throws Fault::input. It reads no more than yaml::read_text() does, unless `is_whole`.
  std::string read(const fs::path& file, bool is_whole = false) const;
  // The names in a folder, or nothing if it is none.
  std::optional<std::vector<std::string>> list(const fs::path& folder) const;

  // Where a source's folder, archive or repository really is.
  fs::path source_at(const fs::path& path) const;
  // In a rebuild, the digests that the statement allows for snapshots.
  std::optional<std::set<std::string>> source_digests() const;

  // `text` is what a rebuild must find in the file.
  void keep(const fs::path& file, Form form, std::string text) { kept_[file] = {form, std::move(text)}; }
  const std::map<fs::path, Kept>& kept() const { return kept_; }

 private:
  bool are_given_ = false;
  std::map<fs::path, std::string> texts_;
  std::map<fs::path, GivenSource> sources_;
  std::map<fs::path, Kept> kept_;
};

// Whether `path` is `folder` or lies below it, by their names alone.
bool lies_in(const fs::path& path, const fs::path& folder);

}  // namespace ww::recipe
