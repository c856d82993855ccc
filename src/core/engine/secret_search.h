// Finds every spelling of some secrets in a text, at a cost that hardly depends on how long they are.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

namespace ww::engine {

// Lists the ways in which shells, URLs, JSON, markup and base64 write a secret.
//
// Encoders disagree on which characters need escaping, so each character may take any of its forms,
// whatever its neighbours do.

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

// Safe from several threads.
class SecretSearch {
 public:
  struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  struct Found {
    std::vector<Span> spans;    // in no order; they may overlap
    std::size_t undecided = 0;  // from here on, more text may complete a secret
  };

  explicit SecretSearch(const std::vector<std::string>& secrets);

  Found find(std::string_view text) const;

 private:
  using ByFirstByte = std::array<std::vector<const Needle*>, 256>;

  void index_samples(const Needle& needle);
  void try_samples(std::string_view text, Found& found) const;

  SecretSpellings spellings_;
  // Four bytes of the text are sampled in every `stride_`, so one sample falls within the start of any needle
  // that is long enough. Only around a sample that may be a needle's is the text looked at more closely.
  std::size_t stride_;
  std::vector<std::uint8_t> filter_;  // by a sample's hash: whether it may be within a needle, or begin one
  std::unordered_map<std::uint32_t, std::vector<const Needle*>> by_first_sample_;
  ByFirstByte sampled_;
  ByFirstByte too_short_;
  bool has_short_ = false;
};

}  // namespace ww::engine
