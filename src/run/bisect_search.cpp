#include "run/bisect_search.h"

#include <algorithm>
#include <numeric>

namespace ww::run {

BisectSearch::BisectSearch(const std::vector<std::vector<std::size_t>>& parents)
    : leads_to_(parents.size(), std::vector<bool>(parents.size())),
      suspects_(parents.size()),
      is_unclear_(parents.size()) {
  std::iota(suspects_.begin(), suspects_.end(), 0);
  for (std::size_t each = parents.size(); each-- > 0;) {
    leads_to_[each][each] = true;
    for (const std::size_t parent : parents[each]) {
      for (std::size_t older = parent; older < parents.size(); ++older) {
        if (leads_to_[parent][older]) leads_to_[each][older] = true;
      }
    }
  }
}

std::size_t BisectSearch::suspects_up_to(std::size_t candidate) const {
  return static_cast<std::size_t>(
      std::ranges::count_if(suspects_, [&](std::size_t each) { return leads_to_[candidate][each]; }));
}

// The one that best halves the suspects. Commits are broken in stretches, so it also keeps far from unclear
// ones.
std::optional<std::size_t> BisectSearch::next_probe() const {
  std::vector<std::size_t> fences{0, suspects_.size()};
  for (const std::size_t each : suspects_) {
    if (is_unclear_[each]) fences.push_back(suspects_up_to(each));
  }
  std::optional<std::size_t> best;
  std::size_t most_room = 0;
  for (const std::size_t each : suspects_) {
    if (each == suspects_.front() || is_unclear_[each]) continue;
    const std::size_t place = suspects_up_to(each);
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
  std::erase_if(suspects_,
                [&](std::size_t each) { return leads_to_[probed][each] == (verdict == Verdict::good); });
}

}  // namespace ww::run
