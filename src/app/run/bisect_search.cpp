#include "app/run/bisect_search.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <utility>

namespace ww::run {

BisectSearch::BisectSearch(std::vector<std::vector<std::size_t>> parents)
    : parents_(std::move(parents)), suspects_(parents_.size()), is_unclear_(parents_.size()) {
  std::iota(suspects_.begin(), suspects_.end(), 0);
}

// This walks from the newest to the oldest, and stops where the merged branches have all met the first
// parent's history. So a merge costs the span of its branch, and not the whole history.
std::size_t BisectSearch::count_merged(std::size_t candidate) const {
  std::map<std::size_t, bool> leads_to_first;
  std::size_t open = 0;  // how many of those do not
  const auto reach = [&](std::size_t commit, bool from_first) {
    const auto [place, is_new] = leads_to_first.try_emplace(commit, from_first);
    if (is_new && !from_first) ++open;
    if (!is_new && from_first && !std::exchange(place->second, true)) --open;
  };
  for (const std::size_t parent : parents_[candidate]) reach(parent, parent == parents_[candidate].front());
  std::size_t count = 0;
  while (open > 0) {
    const auto [commit, from_first] = *leads_to_first.begin();
    leads_to_first.erase(leads_to_first.begin());
    if (!from_first) {
      --open;
      ++count;
    }
    for (const std::size_t parent : parents_[commit]) reach(parent, from_first);
  }
  return count;
}

std::vector<std::size_t> BisectSearch::count_ancestors() const {
  std::vector<std::size_t> counts(parents_.size());
  for (const std::size_t each : std::views::reverse(suspects_)) {
    const std::vector<std::size_t>& parents = parents_[each];
    counts[each] = 1 + (parents.empty() ? 0 : counts[parents.front()]);
    if (parents.size() > 1) counts[each] += count_merged(each);
  }
  return counts;
}

// The best probe halves the suspects. Commits are broken in stretches, so it also lies far from unclear ones.
std::optional<std::size_t> BisectSearch::next_probe() const {
  const std::vector<std::size_t> places = count_ancestors();
  std::vector<std::size_t> fences{0, suspects_.size()};
  for (const std::size_t each : suspects_) {
    if (is_unclear_[each]) fences.push_back(places[each]);
  }
  std::optional<std::size_t> best;
  std::size_t most_room = 0;
  for (const std::size_t each : suspects_) {
    if (each == suspects_.front() || is_unclear_[each]) continue;
    const std::size_t place = places[each];
    std::size_t room = suspects_.size();
    for (const std::size_t fence : fences)
      room = std::min(room, std::max(place, fence) - std::min(place, fence));
    if (best && room <= most_room) continue;
    best = each;
    most_room = room;
  }
  return best;
}

void BisectSearch::tell(std::size_t probed, Verdict verdict) {
  if (verdict == Verdict::unclear) {
    is_unclear_[probed] = true;
    return;
  }
  std::vector<bool> leads_to_probed(parents_.size());
  leads_to_probed[probed] = true;
  for (const std::size_t each : suspects_) {
    if (!leads_to_probed[each]) continue;
    for (const std::size_t parent : parents_[each]) leads_to_probed[parent] = true;
  }
  const auto is_cleared = [&](std::size_t each) {
    return leads_to_probed[each] == (verdict == Verdict::good);
  };
  std::erase_if(suspects_, is_cleared);
  for (const std::size_t each : suspects_) std::erase_if(parents_[each], is_cleared);
}

}  // namespace ww::run
