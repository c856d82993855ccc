// Numbers as bytes, digests as text, and a terminal's escapes.
#include "core/base/bytes.h"

#include "core/base/digest.h"
#include "core/base/escapes.h"
#include "support/errors.h"

namespace ww {
namespace {

TEST_CASE("a number is cut to its size, in either byte order") {
  CHECK(to_hex(little_endian(0x0102fe, 2)) == "fe02");
  CHECK(to_hex(big_endian(0x0102fe, 4)) == "000102fe");
  CHECK(from_little_endian(little_endian(UINT64_MAX - 1, 8)) == UINT64_MAX - 1);
}

TEST_CASE("a digest is 64 hexadecimal digits and nothing else") {
  const std::string rest(62, '0');
  CHECK(Digest::parse("aB" + rest).value().hex() == "ab" + rest);
  for (const char* start : {"0x", "-1", "+1", " 1", "1g", "1"}) CHECK_FALSE(Digest::parse(start + rest));
}

TEST_CASE("colours and links are dropped, and a malformed escape loses only its first byte") {
  CHECK(without_escapes("\x1b[1;31mred\x1b[m \x1b]8;;target\x1b\\link\x1b]8;;\a") == "red link");
  CHECK(without_escapes("\x1b[1\nnext") == "[1\nnext");
  CHECK_FALSE(escape_length("\x1b[1;"));
}

}  // namespace
}  // namespace ww
