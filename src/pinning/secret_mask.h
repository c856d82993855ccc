// Keeps the values of a step's secrets out of what is pinned, so that a pin also outlasts a new value.
#pragma once

#include "base/process.h"

namespace ww::pinning {

class SecretMask {
 public:
  // `secrets` are values by name.
  explicit SecretMask(const Environment& secrets = {});

  // Stands for a URL in the lock and in messages: with no login, query or secret.
  std::string identity_of(const std::string& url) const;
  // Puts "***NAME***" for each value, however a URL would spell it.
  std::string hide(std::string text) const;

  // As hide(), but the marks also say how the value was spelt, so that reveal() can spell today's alike.
  std::string hide_exactly(std::string text) const;
  std::string reveal(std::string text) const;

 private:
  struct Spelling {
    std::string text;
    std::string mark;
    std::string exact_mark;
  };

  std::vector<Spelling> spellings_;
};

}  // namespace ww::pinning
