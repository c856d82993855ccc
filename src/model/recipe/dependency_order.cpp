// Puts steps or libraries in the order of their `needs`.
#include <fmt/core.h>

#include <unordered_map>

#include "formats/yaml/reader.h"
#include "model/recipe/sections.h"

namespace ww::recipe {
namespace {

using Indices = std::vector<std::size_t>;
using IndexByName = std::unordered_map<std::string_view, std::size_t>;

// The items of `path` from its place `first` on, and that one again.
std::string describe_cycle(const std::vector<Dependent>& items, const Indices& path, std::size_t first) {
  constexpr std::size_t most_shown = 20;
  std::string text;
  for (std::size_t i = first; i < path.size(); ++i) {
    if (i - first == most_shown && path.size() - i > 2) {
      text += fmt::format("({} more) -> ", path.size() - i - 1);
      i = path.size() - 1;
    }
    text += items[path[i]].name + " -> ";
  }
  return text + items[path[first]].name;
}

// A depth-first walk with its own stack, because a chain may be as long as the recipe.
Indices walk(const std::vector<Dependent>& items, const IndexByName& index, Diagnostics& diagnostics) {
  struct Mark {
    bool seen = false;
    std::optional<std::size_t> place_on_path;
    std::size_t needs_followed = 0;
  };
  std::vector<Mark> marks(items.size());
  Indices path;
  Indices order;
  const auto enter_if_new = [&](std::size_t item) {
    if (marks[item].seen) return;
    marks[item] = {.seen = true, .place_on_path = path.size()};
    path.push_back(item);
  };
  for (std::size_t root = 0; root < items.size(); ++root) {
    enter_if_new(root);
    while (!path.empty()) {
      const std::size_t item = path.back();
      if (marks[item].needs_followed == items[item].needs.size()) {
        marks[item].place_on_path.reset();
        order.push_back(item);
        path.pop_back();
        continue;
      }
      const Located& need = items[item].needs[marks[item].needs_followed++];
      const auto found = index.find(need.text);
      if (found == index.end()) continue;
      if (const std::optional<std::size_t> place = marks[found->second].place_on_path) {
        diagnostics.add(need.where, "`needs` forms a cycle: " + describe_cycle(items, path, *place),
                        "each needs the next; remove one of these links");
      }
      enter_if_new(found->second);
    }
  }
  return order;
}

}  // namespace

std::vector<std::size_t> dependency_order(const std::vector<Dependent>& items, std::string_view noun,
                                          std::string_view plural, const std::vector<std::string>& also_known,
                                          Diagnostics& diagnostics) {
  // Each suggestion looks at every name, so a large recipe gets fewer of them.
  constexpr std::size_t most_comparisons = 100'000;
  std::size_t comparisons = 0;
  IndexByName index;
  for (std::size_t i = 0; i < items.size(); ++i) index.emplace(items[i].name, i);
  for (const Dependent& item : items) {
    for (const Located& need : item.needs) {
      if (index.contains(need.text)) continue;
      std::string suggestion;
      if (comparisons < most_comparisons) {
        std::vector<std::string> others = also_known;
        for (const Dependent& other : items) {
          if (&other != &item) others.push_back(other.name);
        }
        comparisons += items.size();
        suggestion = yaml::suggest(need.text, others, fmt::format("other {}", plural));
      }
      diagnostics.add(need.where, fmt::format("unknown {} `{}`", noun, need.text), suggestion);
    }
  }
  return walk(items, index, diagnostics);
}

}  // namespace ww::recipe
