// The content and the name of one member.
#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "zip/deflate.h"
#include "zip/reader.h"

namespace ww::zip {
namespace {

constexpr std::size_t longest_name = 4096;  // that Linux could install
constexpr std::size_t stored_piece_size = std::size_t{1} << 20U;

void require_intact(const Member& member, bool intact) {
  if (intact) return;
  throw Error(Fault::input,
              fmt::format("damaged zip file: {} does not match its size and checksum", member.name),
              "download or build the wheel again");
}

// The length of the character that starts `text`, or 0 if that is a control character or not UTF-8.
std::size_t character_length(std::string_view text) {
  const auto [code, length] = first_character(text);
  return code >= 0x20 && code != 0x7f ? length : 0;
}

}  // namespace

Buffer Member::read() const {
  Buffer content(size);
  if (deflated) {
    require_intact(*this, inflate_whole(data, content.span()));
  } else {
    std::copy_n(data.begin(), size, content.span().data());
  }
  require_intact(*this, crc32_of(content.view()) == crc);
  return content;
}

void Member::read_into(const ByteSink& sink) const {
  if (size <= Buffer::largest_in_memory) {
    sink(read().view());
    return;
  }
  std::uint32_t found = 0;
  const auto pass_on = [&](std::string_view piece) {
    found = crc32_of(piece, found);
    sink(piece);
  };
  if (deflated) {
    require_intact(*this, inflate_in_pieces(data, size, pass_on));
  } else {
    for (std::size_t at = 0; at < size; at += stored_piece_size) pass_on(data.substr(at, stored_piece_size));
  }
  require_intact(*this, found == crc);
}

std::string Member::peek(std::size_t count) const {
  return deflated ? inflate_start(data, count) : std::string(data.substr(0, count));
}

bool is_safe_name(std::string_view name) {
  if (name.empty() || name.size() > longest_name || contains(name, "\\")) return false;
  for (std::string_view rest = name; !rest.empty();) {
    const std::size_t length = character_length(rest);
    if (length == 0) return false;
    rest.remove_prefix(length);
  }
  const std::string enclosed = fmt::format("/{}/", name);
  return !contains(enclosed, "//") && !contains(enclosed, "/./") && !contains(enclosed, "/../");
}

}  // namespace ww::zip
