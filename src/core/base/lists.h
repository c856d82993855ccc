// Operations on lists that the standard library gains only in C++23.
#pragma once

#include <functional>
#include <vector>

namespace ww {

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

}  // namespace ww
