#include "formats/wheel/compare_report.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/base/text.h"

namespace ww::wheel {

std::vector<std::string> lines_of(const std::vector<Difference>& differences) {
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (const Difference& each : differences) {
    const std::string text = each.kind + ": " + each.text;
    auto group = std::ranges::find(groups, text, [](const auto& known) { return known.first; });
    if (group == groups.end()) group = groups.insert(group, {text, {}});
    if (!each.new_wheel.empty() && !contains(group->second, each.new_wheel))
      group->second.push_back(each.new_wheel);
  }
  return transformed(groups, [](const auto& each) {
    return each.second.empty() ? each.first : fmt::format("{} ({})", each.first, list_some(each.second, 1));
  });
}

std::string to_text(const Comparison& comparison) {
  std::string text;
  for (const bool is_loss : {true, false}) {
    std::vector<Difference> some = comparison.differences;
    std::erase_if(some, [&](const Difference& each) { return each.is_loss() != is_loss; });
    if (!some.empty())
      text += fmt::format("{}:\n  {}\n", is_loss ? "Lost" : "Changed", join(lines_of(some), "\n  "));
  }
  return text + fmt::format("Compared {} of wheels: {}.\n", count_of(comparison.pairs.size(), "pair"),
                            comparison.has_losses() ? "users would lose something" : "nothing is lost");
}

std::string to_json(const Comparison& comparison) {
  using Json = nlohmann::ordered_json;
  Json json{{"format", 1}, {"pairs", Json::array()}, {"losses", Json::array()}, {"changes", Json::array()}};
  for (const auto& [old, now] : comparison.pairs) json["pairs"].push_back({{"old", old}, {"new", now}});
  for (const Difference& each : comparison.differences) {
    json[each.is_loss() ? "losses" : "changes"].push_back(
        {{"kind", each.kind},
         {"old", each.old_wheel},
         {"new", each.new_wheel.empty() ? Json() : Json(each.new_wheel)},
         {"text", each.text},
         {"names", each.names}});
  }
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace ww::wheel
