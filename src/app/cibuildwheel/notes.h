// Collects the notes and warnings on a generated recipe: the settings that it does not honour exactly.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace ww::cibuildwheel {

// A note that holds for several Pythons stands once.
class Notes {
 public:
  // `allowed` are the names of the guards that are switched off.
  explicit Notes(std::set<std::string> allowed = {}, bool is_release = false)
      : allowed_(std::move(allowed)), is_release_(is_release) {}

  // For what changes no wheel.
  void add(std::string note);
  // For what the user must see even under --quiet.
  void warn(const std::string& note);
  // For what may make a wheel wrong. Throws Fault::input, unless the guard is switched off.
  void guard(const std::string& name, const std::string& cause, const std::string& cure);
  // Whether the project is a release on an index, whose wheel is right if it is the one that pip would build.
  bool is_release() const { return is_release_; }

  const std::vector<std::string>& all() const { return all_; }
  const std::set<std::string>& warnings() const { return warnings_; }

 private:
  std::set<std::string> allowed_;
  bool is_release_ = false;
  std::vector<std::string> all_;
  std::set<std::string> warnings_;  // some of `all_`
};

}  // namespace ww::cibuildwheel
