// Operations on lists and maps that the standard library of C++20 lacks.
#pragma once

#include <algorithm>
#include <functional>
#include <string_view>
#include <type_traits>
#include <vector>

namespace ww {

// Whether one of `items`, or what `function` gives for it, equals `value`. text.h has the one for a text.
template <class Items, class Value, class Function = std::identity>
  requires(!std::is_convertible_v<const Items&, std::string_view> && std::ranges::range<const Items>)
bool contains(const Items& items, const Value& value, Function function = {}) {
  return std::ranges::find(items, value, function) != std::ranges::end(items);
}

template <class Item>
void append(std::vector<Item>& items, std::vector<Item> more) {
  for (Item& item : more) items.push_back(std::move(item));
}

// What `function`, or a pointer to a member, gives for each item.
template <class Items, class Function>
auto transformed(const Items& items, Function function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *items.begin()))>> results;
  for (const auto& item : items) results.push_back(std::invoke(function, item));
  return results;
}

// What `map` holds for `key`, or null.
template <class Map>
const typename Map::mapped_type* find_value(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

// A copy of what `map` holds for `key`, or else `fallback`.
template <class Map, class Value = typename Map::mapped_type>
Value value_or(const Map& map, const typename Map::key_type& key,
               const std::type_identity_t<Value>& fallback = {}) {
  const Value* found = find_value(map, key);
  return found == nullptr ? fallback : *found;
}

}  // namespace ww
