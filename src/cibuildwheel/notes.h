#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace ww::cibuildwheel {

// What the user must be told about a recipe made for them. A note that holds for several Pythons stands once.
class Notes {
 public:
  void add(std::string note) {
    std::replace_if(note.begin(), note.end(), [](unsigned char byte) { return byte < ' '; }, ' ');
    if (std::find(all_.begin(), all_.end(), note) == all_.end()) all_.push_back(std::move(note));
  }
  const std::vector<std::string>& all() const { return all_; }

 private:
  std::vector<std::string> all_;
};

}  // namespace ww::cibuildwheel
