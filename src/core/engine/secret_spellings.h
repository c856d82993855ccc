// Lists the ways in which shells, URLs, JSON, markup and base64 write a secret.
//
// Encoders disagree on which characters need escaping, so each character may take any of its forms,
// whatever its neighbours do.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace ww::engine {

// The ways to write one character.
using Forms = std::vector<std::string>;
// A text to look for, by character.
using Needle = std::vector<const Forms*>;

class SecretSpellings {
 public:
  explicit SecretSpellings(const std::vector<std::string>& secrets);
  SecretSpellings(const SecretSpellings&) = delete;
  SecretSpellings& operator=(const SecretSpellings&) = delete;

  const std::vector<Needle>& needles() const { return needles_; }

 private:
  void add_text(std::string_view text);
  void add_base64(std::string_view digits);

  std::map<std::string, Forms> forms_;
  std::map<std::pair<char, bool>, Forms> digit_forms_;  // by digit, and whether a line may end before it
  std::vector<Needle> needles_;
};

}  // namespace ww::engine
