// Every key of a recipe. The readers take their lists of keys from these tables, and the JSON Schema is made
// from them, so the two cannot part.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ww::recipe {

inline const std::vector<std::string> frontend_choices{"build", "pip", "uv"};

enum class Shape : std::uint8_t {
  text,
  texts,  // one item may stand without brackets
  boolean,
  name,  // one that becomes a file's
  number,
  duration,
  size,
  choice,
  choices,
  network,
  variables,  // names of the user's, each with a text
  settings,   // the same, each with a text or a list
  section,
  script_or_section,
  sections,
  named_sections,
  records,
};

struct Range {
  std::uint64_t least = 0;
  std::uint64_t most = 0;
};

inline constexpr Range retries_range{0, 100};
inline constexpr Range cpus_range{1, 4096};
inline constexpr Range keep_range{1, 1'000'000};

struct Key {
  std::string_view name;
  Shape shape = Shape::text;
  std::string_view help;
  std::string_view section;  // of the shapes that have one
  std::vector<std::string> choices;
  Range range;
};

using Keys = std::vector<std::string_view>;

struct Section {
  std::string_view name;
  std::vector<Key> keys;
  Keys required;
  Keys exactly_one;
  Keys at_least_one;
  // The readers check these themselves, to give each its own message.
  std::map<std::string_view, Keys> only_with;
  std::map<std::string_view, Keys> never_with;
};

// The first is the recipe itself.
const std::vector<Section>& all_sections();
Keys keys_of(std::string_view section);

// The keys that every kind of step takes, after `keys`.
Keys with_option_keys(Keys keys);
// These two are the keys that have no effect without `run`.
Keys keys_of_built_library();
Keys keys_of_publish_script();
// The keys of the recipe that a matrix record may replace.
const Keys& keys_of_record();

}  // namespace ww::recipe
