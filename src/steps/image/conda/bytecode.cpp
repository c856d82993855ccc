#include "steps/image/conda/bytecode.h"

#include "core/base/bytes.h"
#include "core/base/text.h"
#include "core/store/store.h"

namespace ww::image {
namespace {

// After the magic number come three words: flags, then the source's time and size, or else its hash.
constexpr std::size_t flags_at = 4;
constexpr std::size_t time_at = 8;
constexpr std::size_t size_at = 12;
constexpr std::size_t header_size = 16;

}  // namespace

bool is_bytecode(const std::string& path) {
  return path.ends_with(".pyc") && contains(path, "/__pycache__/");
}

std::string source_of(const std::string& bytecode_path) {
  const fs::path path(bytecode_path);
  const std::string name = path.filename();
  return path.parent_path().parent_path() / (name.substr(0, name.find('.')) + ".py");
}

std::string as_unchecked(std::string bytecode) {
  if (bytecode.size() > header_size)
    bytecode.replace(flags_at, header_size - flags_at, little_endian(1, 4) + little_endian(0, 8));
  return bytecode;
}

std::string with_fixed_time(std::string bytecode, std::uint64_t source_size) {
  if (bytecode.size() > header_size && bytecode.substr(flags_at, 4) == little_endian(0, 4) &&
      bytecode.substr(size_at, 4) == little_endian(source_size, 4)) {
    bytecode.replace(time_at, 4, little_endian(store::fixed_time, 4));
  }
  return bytecode;
}

}  // namespace ww::image
