#include <doctest/doctest.h>

#include "core/graph/scheduler.h"

namespace ww::graph {

TEST_CASE("a node waits for those that it awaits, whether they succeed, fail or never start") {
  for (const bool first_succeeds : {true, false}) {
    Scheduler scheduler({{}, {.needs = {0}}, {}, {.awaits = {1, 2}}}, {});
    CHECK(scheduler.next_unblocked() == 0U);
    CHECK(scheduler.next_unblocked() == 2U);
    scheduler.finish(2, false);
    CHECK_FALSE(scheduler.next_unblocked());
    scheduler.finish(0, first_succeeds);
    if (first_succeeds) {
      CHECK(scheduler.next_unblocked() == 1U);
      CHECK_FALSE(scheduler.next_unblocked());
      scheduler.finish(1, true);
    }
    CHECK(scheduler.next_unblocked() == 3U);
    CHECK_FALSE(scheduler.next_unblocked());
  }
}

}  // namespace ww::graph
