#include "model/recipe/dependency_order.h"

#include <fmt/core.h>

#include <unordered_map>

#include "formats/yaml/reader.h"

namespace ww::recipe {
namespace {

// A depth-first walk with its own stack, because a chain may be as long as the recipe.
class Walk {
 public:
  Walk(const std::vector<Dependent>& items, Diagnostics& diagnostics)
      : items_(items), diagnostics_(diagnostics), marks_(items.size()) {
    for (std::size_t i = 0; i < items.size(); ++i) index_.emplace(items[i].name, i);
  }

  bool knows(const std::string& name) const { return index_.contains(name); }

  std::vector<std::size_t> order() {
    std::vector<std::size_t> result;
    for (std::size_t root = 0; root < items_.size(); ++root) {
      if (!marks_[root].seen) enter(root);
      while (!path_.empty()) {
        const std::size_t item = path_.back();
        Mark& mark = marks_[item];
        if (mark.needs_followed < items_[item].needs.size()) {
          follow(items_[item].needs[mark.needs_followed++]);
          continue;
        }
        mark.place_on_path.reset();
        result.push_back(item);
        path_.pop_back();
      }
    }
    return result;
  }

 private:
  struct Mark {
    bool seen = false;
    std::optional<std::size_t> place_on_path;
    std::size_t needs_followed = 0;
  };

  void enter(std::size_t item) {
    marks_[item] = {.seen = true, .place_on_path = path_.size()};
    path_.push_back(item);
  }

  void follow(const Located& need) {
    const auto found = index_.find(need.text);
    if (found == index_.end()) return;
    const Mark& mark = marks_[found->second];
    if (mark.place_on_path) {
      diagnostics_.add(need.where, "`needs` forms a cycle: " + describe_cycle(*mark.place_on_path),
                       "each needs the next; remove one of these links");
    } else if (!mark.seen) {
      enter(found->second);
    }
  }

  std::string describe_cycle(std::size_t first) const {
    constexpr std::size_t most_shown = 20;
    std::string text;
    for (std::size_t i = first; i < path_.size(); ++i) {
      if (i - first == most_shown && path_.size() - i > 2) {
        text += fmt::format("({} more) -> ", path_.size() - i - 1);
        i = path_.size() - 1;
      }
      text += items_[path_[i]].name + " -> ";
    }
    return text + items_[path_[first]].name;
  }

  const std::vector<Dependent>& items_;
  Diagnostics& diagnostics_;
  std::unordered_map<std::string_view, std::size_t> index_;
  std::vector<Mark> marks_;
  std::vector<std::size_t> path_;
};

}  // namespace

std::vector<std::size_t> dependency_order(const std::vector<Dependent>& items, std::string_view noun,
                                          std::string_view plural, const std::vector<std::string>& also_known,
                                          Diagnostics& diagnostics) {
  // Each suggestion looks at every name, so a large recipe gets fewer of them.
  constexpr std::size_t most_comparisons = 100'000;
  std::size_t comparisons = 0;
  Walk walk(items, diagnostics);
  for (const Dependent& item : items) {
    for (const Located& need : item.needs) {
      if (walk.knows(need.text)) continue;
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
  return walk.order();
}

}  // namespace ww::recipe
