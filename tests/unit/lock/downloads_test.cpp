#include "model/lock/downloads.h"

#include <doctest/doctest.h>

#include "model/lock/update.h"

namespace {

using ww::lock::DownloadPins;
using ww::lock::Key;
using ww::lock::Kind;
using ww::lock::Lock;
using ww::lock::PinnedResponse;

const Key first_url{Kind::download, "https://example.org/a"};
const Key second_url{Kind::download, "https://example.org/b"};

Lock pins_named(const Key& key) {
  return {.entries = {{key, {.facts = {{"status", "404"}}}}}};
}

}  // namespace

TEST_CASE("a step has only its own pins, and what no step asks for is dropped") {
  DownloadPins learning;
  learning.add_to_step("demo/one", pins_named(first_url));
  learning.add_to_step("demo/one", pins_named(second_url));
  learning.add_to_step("demo/two", pins_named(second_url));

  DownloadPins pins(learning.used());
  CHECK(pins.of_step("renamed/one").value().entries.size() == 2);
  CHECK(pins.of_step("renamed/two") == pins_named(second_url));
  CHECK_FALSE(pins.of_step("renamed/three"));
  pins.drop({{"renamed/one", {first_url.name(), second_url.name()}}});
  CHECK_FALSE(pins.used().entries.contains(first_url));
  CHECK(pins.used().entries.contains(second_url));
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
  const Key package{Kind::package, "six-1.0.tar.gz"};
  const Key clone{Kind::git_refs, "https://example.org/r"};
  const Key list{Kind::step, "get"};
  Lock kept{.entries = {{{Kind::source}, {.asked = {"file a.tar", "url https://example.org/a.tar"}}},
                        {{Kind::learned}, {}},
                        {first_url, {}},
                        {clone, {}},
                        {package, {}},
                        {list, {.downloads = {first_url, clone}}}}};
  Lock lock = kept;
  lock.entries.merge(pins_named(second_url).entries);
  lock.entries.merge(pins_named({Kind::git_refs, "https://example.org/missing"}).entries);
  lock.entries[{.kind = Kind::requirements, .python = "cp312"}] = {.asked = {"six"}};
  lock.entries[list].downloads = {first_url, second_url, clone, package};
  lock.entries[{Kind::step, "install"}].downloads = {package};
  CHECK(ww::lock::kept_by_upgrade(lock) == kept);
}
