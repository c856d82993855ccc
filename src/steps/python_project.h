// What a Python project's files say about building it, read without running any of its code.
#pragma once

#include "engine/operation.h"
#include "recipe/entries.h"
#include "recipe/lock.h"

namespace ww::steps {

struct PythonProject {
  std::string name;  // may be empty
  std::string requires_python;
  std::string backend;
  std::vector<std::string> backend_path;
  std::vector<std::string> build_requirements;
  std::optional<std::vector<std::string>> dependencies;  // nothing if only the backend knows
  bool has_build_files = false;                          // pyproject.toml, setup.py or setup.cfg
  bool may_serve_many_pythons = false;  // it mentions the limited API, or has nothing to compile

  // Throws Fault::step for a pyproject.toml that is not valid.
  static PythonProject read(const store::Tree& source, const std::string& subdir, const store::Store& store);

  recipe::LockEntry to_entry() const;
  static PythonProject from_entry(const recipe::LockEntry& entry);
};

bool mentions_limited_api(std::string_view text);

// Whether a requires-python such as ">=3.9,!=3.10.*" admits the newest release of a Python such as "3.14t".
bool admits_python(std::string_view requires_python, std::string_view python);

// Of a wheel's Requires-Dist lines, those that apply with these extras, in a form that pip takes alone.
std::vector<std::string> with_extras(const std::vector<std::string>& requirements,
                                     const std::vector<std::string>& extras);

}  // namespace ww::steps
