// The folders that an image's ld.so.conf gives the dynamic loader.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace ww::elf {

struct ImageFiles {
  std::function<std::optional<std::string>(const std::string& path)>
      read;  // nothing if there is no such file
  std::function<std::vector<std::string>(const std::string& folder)> list;  // sorted names
};

std::vector<std::string> configured_library_folders(const ImageFiles& files);

}  // namespace ww::elf
