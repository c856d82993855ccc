// Picks the stacks of the last crash out of a log: faulthandler's, and that of our own crash handler.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ww::diagnose {

class StackReader {
 public:
  // `line` has no indentation.
  void read(std::string_view line);

  const std::vector<std::string>& python() const { return python_; }
  // With C++ and Rust names demangled.
  std::vector<std::string> native() const;

 private:
  std::vector<std::string> python_;
  std::vector<std::string> native_;
  bool follows_title_ = false;
  bool in_python_ = false;
  bool in_native_ = false;
};

}  // namespace ww::diagnose
