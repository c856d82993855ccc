// Keeps the values of a step's secrets out of what is pinned, so that a pin also outlasts a new value.
#pragma once

#include "core/base/process.h"

namespace ww::downloads {

class SecretMask {
 public:
  // `secrets` are values by name.
  explicit SecretMask(const Environment& secrets = {});

  // Stands for a URL in the lock and in messages: with no login, query or secret.
  std::string identity_of(const std::string& url) const;
  // Puts "***NAME***" for each value, however a URL would spell it.
  std::string hide(const std::string& text) const;

  // As hide(), but the marks also say how the value was spelt, so that reveal() can spell today's alike.
  std::string hide_exactly(const std::string& text) const;
  std::string reveal(std::string text) const;

  // Where a file has each secret first, as "NAME:OFFSET:SIZE".
  std::vector<std::string> places_in(std::string_view file) const;
  // From now on also hides the values that `file` has in those places. A pinned page keeps the value that it
  // was fetched with, and a script follows its links.
  void add_earlier_values(const std::vector<std::string>& places, std::string_view file);

 private:
  struct Spelling {
    std::string text;
    std::string name;
    std::string mark;
    std::string exact_mark;
  };

  // The exact marks are numbered from `number`, and the next free one is returned.
  int add(const std::string& name, const std::string& value, int number = 0);
  void add_url(const std::string& name, const std::string& value, int number);
  std::string replace(const std::string& text, std::string Spelling::* mark) const;

  std::vector<Spelling> spellings_;
};

}  // namespace ww::downloads
