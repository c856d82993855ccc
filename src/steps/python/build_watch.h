// Judges a wheel by how it was built, and by what it should hold. wheel/checks.h judges the wheel by itself.
#pragma once

#include <set>

#include "exec/script/operation.h"

namespace ww::python {

struct BuildGuards {
  std::string subdir;             // of the project, in the step's source
  std::set<std::string> allowed;  // see recipe::guards
  std::vector<std::string> published_modules;
  bool is_for_pypy = false;  // for which many projects build no extension, on purpose

  engine::Settings settings() const;
};

// Call it once the script has its `before`. Has the rest leave the findings that BuildWatch reads, and keep
// Python's level of optimisation.
void watch_build(script::ScriptSpec& spec);

class BuildWatch {
 public:
  // `env` is the recipe's.
  BuildWatch(const BuildGuards& guards, const std::map<std::string, std::string>& env)
      : guards_(guards), is_cibuildwheel_(env.contains("CIBUILDWHEEL")) {}

  // `output` is all that the build left in $OUT. Throws Fault::step, or adds to the step's warnings.
  void judge(const store::Tree& source, const store::Tree& output, const store::Store& store,
             engine::Findings& warnings) const;

 private:
  const BuildGuards& guards_;
  bool is_cibuildwheel_;
};

}  // namespace ww::python
