// Replaces secrets with asterisks, in a text or in a stream, wherever its pieces happen to end.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

namespace ww::engine {

class SecretSearch;

// Making a mask takes a while. A copy is cheap, and is a stream of its own.
class SecretMask {
 public:
  SecretMask() = default;
  explicit SecretMask(const std::vector<std::string>& secrets);
  // For the values that these variables have on the host.
  static SecretMask of_variables(const std::set<std::string>& names);

  bool empty() const { return !search_; }
  // For a text that is no part of the stream.
  std::string apply(std::string_view text) const;

  // Holds back an end that may be the start of a secret.
  std::string feed(std::string_view piece) { return scan(piece, false); }
  std::string finish(std::string_view piece = {}) { return scan(piece, true); }

 private:
  std::string scan(std::string_view piece, bool at_end);

  std::shared_ptr<const SecretSearch> search_;
  std::string held_;
};

// Whether a variable that is no declared secret seems to be one by its name. A secret is in no key, so a
// setting that is taken for one gives stale wheels: BYPASS_SIMD, KEY_SIZE and SECOND_PASS=1 are none.
bool looks_like_credential(const std::string& name, const std::string& value);

}  // namespace ww::engine
