#include "model/lock/downloads.h"

#include <doctest/doctest.h>

#include "model/lock/update.h"

namespace {

using ww::lock::DownloadName;
using ww::lock::DownloadPins;
using ww::lock::Lock;
using ww::lock::PinnedResponse;

const std::string first_url = "download https://example.org/a";
const std::string second_url = "download https://example.org/b";

Lock pins_named(const std::string& name) {
  return {.entries = {{name, {.facts = {{"status", "404"}}}}}};
}

}  // namespace

TEST_CASE("a download's name reads back, and a recipe's own entries are none") {
  for (const std::string name : {"download https://example.org/git x", "download git https://example.org/r",
                                 "download package six-1.0.tar.gz", "download index six"}) {
    CHECK(DownloadName::parse(name).value().text() == name);
  }
  CHECK_FALSE(DownloadName::parse("download source"));
}

TEST_CASE("a step has only its own pins, and what no step asks for is dropped") {
  DownloadPins learning;
  learning.add_to_step("demo/one", pins_named(first_url));
  learning.add_to_step("demo/one", pins_named(second_url));
  learning.add_to_step("demo/two", pins_named(second_url));

  DownloadPins pins(learning.used());
  CHECK(pins.of_step("renamed/one").value().entries.size() == 2);
  CHECK(pins.of_step("renamed/two") == pins_named(second_url));
  CHECK_FALSE(pins.of_step("renamed/three"));
  pins.drop({{"renamed/one", {first_url, second_url}}});
  CHECK_FALSE(pins.used().entries.contains(first_url));
  CHECK(pins.used().entries.contains(second_url));
}

TEST_CASE("of what older releases pinned in place of a file, only a definite not-found is replayed") {
  for (const std::string status : {"404", "410", "no answer", "401", "403", "400"}) {
    const DownloadPins pins({.entries = {{first_url, {.facts = {{"status", status}}}}}});
    CHECK(pins.find(first_url).has_value() == (status == "404" || status == "410"));
  }
}

TEST_CASE("a response reads back from a lock, whatever bytes its headers have") {
  const PinnedResponse response{.asked = {"GET"},
                                .status = 302,
                                .headers = {{"location", "/caf\xe9%20\"x\""}, {"etag", ""}},
                                .page = ww::Digest::of("page"),
                                .reached_from = {"https://example.org/a", "https://example.org/b"}};
  const std::string text = ww::lock::format_lock({.entries = {{first_url, response.entry()}}});
  const PinnedResponse read = PinnedResponse::from(ww::lock::parse_lock(text, "lock").entries.at(first_url));
  CHECK(read.headers == response.headers);
  CHECK(read.entry() == response.entry());
}

TEST_CASE("a proposed pin is seen by other steps, but is saved only once it is added") {
  DownloadPins pins;
  pins.propose(first_url, {});
  pins.propose(second_url, {});
  CHECK(pins.find(first_url));
  CHECK(pins.used().entries.empty());
  pins.add(second_url, {});
  CHECK(pins.withdraw(first_url));
  CHECK_FALSE(pins.withdraw(second_url));
  CHECK(pins.all() == pins.used());
}

TEST_CASE("--upgrade keeps what URLs gave, and forgets what has versions") {
  const std::string package = "download package six-1.0.tar.gz";
  Lock kept{.entries = {{"source", {.asked = {"file a.tar", "url https://example.org/a.tar"}}},
                        {"learned", {}},
                        {first_url, {}},
                        {package, {}},
                        {"downloads of get", {.asked = {first_url}}}}};
  Lock lock = kept;
  lock.entries.merge(pins_named(second_url).entries);
  lock.entries["download git https://example.org/r"] = {};
  lock.entries["cp312 build requirements"] = {.asked = {"six"}};
  lock.entries["downloads of get"].asked = {first_url, second_url, package};
  lock.entries["downloads of install"].asked = {package};
  CHECK(ww::lock::kept_by_upgrade(lock) == kept);
}
