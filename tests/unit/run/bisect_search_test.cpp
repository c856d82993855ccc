#include "app/run/bisect_search.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

namespace ww::run {
namespace {

using Parents = std::vector<std::vector<std::size_t>>;

// Each commit but the first is the parent of one of the `span` before it, and some are of two.
Parents random_history(std::size_t count, std::size_t span, std::mt19937& random) {
  Parents parents(count);
  for (std::size_t commit = 1; commit < count; ++commit) {
    for (int child = random() % 4 == 0 ? 2 : 1; child > 0; --child)
      parents[commit - 1 - (random() % std::min(commit, span))].push_back(commit);
  }
  return parents;
}

std::vector<bool> descendants_of(std::size_t commit, const Parents& parents) {
  std::vector<bool> found(parents.size());
  found[commit] = true;
  for (std::size_t each = commit; each-- > 0;)
    found[each] =
        std::ranges::any_of(parents[each], [&](std::size_t parent) -> bool { return found[parent]; });
  return found;
}

// The fewest suspects that a probe of `commit` rules out.
std::size_t gain_of(std::size_t commit, const BisectSearch& search) {
  BisectSearch if_bad = search;
  if_bad.tell(commit, Verdict::bad);
  return std::min(if_bad.suspects().size(), search.suspects().size() - if_bad.suspects().size());
}

TEST_CASE("in any history the culprit is found, and each probe halves the suspects as well as any could") {
  std::mt19937 random(11);
  for (int round = 0; round < 200; ++round) {
    const Parents parents = random_history(1 + (random() % 40), 1 + (random() % 6), random);
    const std::size_t culprit = random() % parents.size();
    const std::vector<bool> is_bad = descendants_of(culprit, parents);
    BisectSearch search(parents);
    while (const auto probe = search.next_probe()) {
      std::size_t best = 0;
      for (const std::size_t each : search.suspects()) best = std::max(best, gain_of(each, search));
      REQUIRE(gain_of(*probe, search) == best);
      search.tell(*probe, is_bad[*probe] ? Verdict::bad : Verdict::good);
    }
    REQUIRE(search.suspects() == std::vector{culprit});
  }
}

TEST_CASE("a history whose pairs of commits would fill 30 GB is searched") {
  constexpr std::size_t count = 500'000;
  constexpr std::size_t culprit = 123'456;
  Parents parents(count);
  for (std::size_t commit = 0; commit + 1 < count; ++commit) {
    if (commit % 50 == 0 && commit + 5 < count) parents[commit].push_back(commit + 5);
    parents[commit].push_back(commit + 1);
  }
  BisectSearch search(std::move(parents));
  int probes = 0;
  for (; const auto probe = search.next_probe(); ++probes)
    search.tell(*probe, *probe <= culprit ? Verdict::bad : Verdict::good);
  CHECK(search.suspects() == std::vector{culprit});
  CHECK(probes <= 19);
}

}  // namespace
}  // namespace ww::run
