// Judges a wheel's build by what only its log and its settings show. wheel/checks.h judges the wheel itself.
#pragma once

#include <set>

#include "engine/operation.h"

namespace ww::python {

struct BuildGuards {
  std::string subdir;             // of the project, in the step's source
  std::set<std::string> allowed;  // see recipe::guards
  bool allow_native_cpu = false;
  bool compiler_marks_native_cpu = false;  // then a repair finds out better whether such code is in the wheel
  std::vector<std::string> published_modules;

  engine::Settings settings() const;
};

class BuildWatch {
 public:
  // `env` is the recipe's.
  BuildWatch(const BuildGuards& guards, const std::map<std::string, std::string>& env);

  void take_log(std::string_view piece);

  // Throws Fault::step, or adds to the step's warnings.
  void judge(const store::Tree& source, const store::Tree& wheels, const store::Store& store,
             std::vector<std::string>& warnings);

 private:
  void take_line(const std::string& line);
  void judge_pure(const std::string& wheel, const store::Tree& project, const store::Store& store,
                  std::vector<std::string>& warnings) const;

  const BuildGuards& guards_;
  bool is_cibuildwheel_ = false;
  std::string line_;
  std::string native_cpu_;  // the first evidence of each
  std::string extension_;
  std::string isa_in_variable_;
  std::set<std::string> isa_by_file_;  // each that setuptools gave a file; empty for none
  std::vector<std::string> unoptimised_;
};

}  // namespace ww::python
