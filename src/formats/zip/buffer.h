// Room for one file's content. A huge one lives in a temporary file, so that memory stays bounded.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

namespace ww::zip {

class Buffer {
 public:
  static constexpr std::size_t largest_in_memory = std::size_t{64} << 20U;

  Buffer() = default;
  // Filled with zeros.
  explicit Buffer(std::size_t size);
  static Buffer copy_of(std::string_view bytes);
  Buffer(Buffer&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  std::span<char> span() { return bytes_; }
  std::string_view view() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::span<char> bytes_;
};

}  // namespace ww::zip
