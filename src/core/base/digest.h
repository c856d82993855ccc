// SHA-256 digests, the identity of everything that is stored or pinned.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/bytes.h"

struct evp_md_ctx_st;

namespace ww {

struct Digest {
  std::array<std::uint8_t, 32> bytes{};

  static Digest of(std::string_view data);
  // Takes exactly 64 hexadecimal digits, in either case.
  static std::optional<Digest> parse(std::string_view text);

  std::string_view raw() const { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }
  std::string hex() const { return to_hex(raw()); }
  // Enough digits to tell digests apart in a message.
  std::string short_hex() const { return hex().substr(0, 12); }

  bool operator==(const Digest&) const = default;
  std::strong_ordering operator<=>(const Digest&) const = default;
};

class Hasher {
 public:
  Hasher();
  void update(std::string_view data);
  // The digest of all that was given. The hasher starts afresh afterwards.
  Digest finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace ww
