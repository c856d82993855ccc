// cibuildwheel's settings as they apply on Linux.
//
// Each comes from, in rising order: [tool.cibuildwheel], its `linux` table, each override that selects the
// build, CIBW_NAME and CIBW_NAME_LINUX. A level replaces those before it, unless `inherit` joins them.
#pragma once

#include "app/cibuildwheel/files.h"
#include "app/cibuildwheel/notes.h"
#include "core/base/process.h"
#include "formats/packaging/toml.h"

namespace ww::cibuildwheel {

// Shell patterns with {a,b} and {1..3}, separated by blank space.
bool selects(std::string_view patterns, const std::string& identifier);

// What --config-file names. The path is empty if there is none.
struct ConfigFile {
  fs::path path;
  std::optional<std::string> text;  // of one that a workflow's job writes
};

class ProjectSettings {
 public:
  // How a list or table becomes the text that a variable would hold.
  enum class Form : std::uint8_t { words, quoted_words, commands, assignments, pairs, fields };

  ProjectSettings(const Files& files, const packaging::Toml& pyproject, const ConfigFile& config_file,
                  Environment host, Notes& notes);
  // Those of variables alone.
  explicit ProjectSettings(Environment variables) : host_(std::move(variables)), any_(true) {}

  // Whether the project or the host sets anything at all.
  bool any() const { return any_; }
  // Nothing if no level sets it. `identifier` is like "cp312-manylinux_x86_64"; empty, no override applies.
  std::optional<std::string> get(const std::string& name, Form form,
                                 const std::string& identifier = {}) const;
  // The same, but empty if no level sets it.
  std::string text(const std::string& name, Form form, const std::string& identifier = {}) const {
    return get(name, form, identifier).value_or("");
  }

 private:
  packaging::Toml root_;
  Environment host_;
  bool any_ = false;
};

}  // namespace ww::cibuildwheel
