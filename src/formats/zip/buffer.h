// Room for one file's content. A huge one lives in a temporary file, so that memory stays bounded.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace ww::zip {

class Buffer {
 public:
  static constexpr std::size_t largest_in_memory = std::size_t{64} << 20U;

  Buffer() = default;
  // Filled with zeros.
  explicit Buffer(std::size_t size);
  static Buffer copy_of(std::string_view bytes);

  std::span<char> span() { return {bytes_.get(), bytes_.get_deleter().size}; }
  std::string_view view() const { return {bytes_.get(), bytes_.get_deleter().size}; }

 private:
  struct Release {
    std::size_t size;
    void operator()(char* bytes) const;
  };

  std::unique_ptr<char, Release> bytes_;
};

}  // namespace ww::zip
