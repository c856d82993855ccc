#include "reporting/diagnose/stacks.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <utility>

#include "core/base/text.h"
#include "reporting/diagnose/printable.h"

namespace ww::diagnose {
namespace {

constexpr std::size_t most_frames = 10;

std::string demangle(const std::string& word) {
  if (!word.starts_with("_Z")) return word;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(word.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : word;
}

// Every test is called through the same dozens of frames.
bool is_test_runner(std::string_view frame) {
  return contains(frame, "/_pytest/") || contains(frame, "/pluggy/") || contains(frame, "/unittest/");
}

}  // namespace

void StackReader::read(std::string_view line) {
  in_python_ = in_python_ && line.starts_with("File ");
  // Our crash handler writes its title in faulthandler's form, and only its frames are numbered.
  if (std::exchange(follows_title_, false) && line.starts_with('#')) {
    native_.clear();
    in_native_ = true;
  }
  in_native_ = in_native_ && line.starts_with('#');
  if (in_python_) {
    if (python_.size() < most_frames && !is_test_runner(line)) python_.push_back(printable(line));
  } else if (in_native_) {
    if (native_.size() < most_frames) native_.push_back(printable(line));
  } else if (line.ends_with("(most recent call first):")) {
    follows_title_ = true;
    in_python_ = line.starts_with("Current thread ") || line.starts_with("Stack ");
    if (in_python_) python_.clear();
  }
}

std::vector<std::string> StackReader::native() const {
  return transformed(
      native_, [](const std::string& frame) { return join(transformed(split(frame, ' '), demangle), " "); });
}

}  // namespace ww::diagnose
