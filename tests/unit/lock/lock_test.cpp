#include "model/lock/lock.h"

#include <doctest/doctest.h>

#include <random>

#include "core/base/text.h"
#include "support/errors.h"

namespace ww::lock {
namespace {

Error lock_refusal(const std::string& text) {
  return testing::error_from([&] { parse_lock(text, "demo.lock"); });
}

Lock sample() {
  return {{{"source", {.asked = {"git", "main"}, .facts = {{"commit", "0123"}}}},
           {"cp310 build",
            {.asked = {"a>=1,<2"}, .files = {{"a", "1.10", "a-1.10-py3-none-any.whl", Digest{}}}}}}};
}

TEST_CASE("format 1 of the lock") {
  const std::string text =
      "# Written by wheelworks; commit it. Each file is [name, version, file, sha256].\n"
      "format: 1\n"
      "entries:\n"
      "  cp310 build:\n"
      "    asked: [\"a>=1,<2\"]\n"
      "    files:\n"
      "      - [a, 1.10, a-1.10-py3-none-any.whl, " +
      std::string(64, '0') +
      "]\n"
      "  source:\n"
      "    asked: [git, main]\n"
      "    facts:\n"
      "      commit: 0123\n";
  CHECK(format_lock(sample()) == text);
  CHECK(parse_lock(text, "demo.lock") == sample());
  CHECK(parse_lock(replace_all(text, "\n", "\r\n"), "demo.lock") == sample());
}

TEST_CASE("empty and awkward text survives") {
  const Lock awkward{
      {{"a: b #", {.asked = {"", "null", "x\ny"}, .facts = {{"~", ""}}, .files = {{"", "", "", {}}}}},
       {"empty", {}}}};
  CHECK(parse_lock(format_lock(awkward), "demo.lock") == awkward);
  CHECK(parse_lock(format_lock({}), "demo.lock") == Lock{});
  CHECK(load_lock("tests/no-such.lock") == Lock{});
}

TEST_CASE("names in any bytes and of any length survive") {
  const std::vector<std::string> pieces{"a",
                                        " ",
                                        ":",
                                        "#",
                                        "\"",
                                        "\\",
                                        "\n",
                                        "\r",
                                        "<<",
                                        "? ",
                                        "- ",
                                        "é",
                                        "\xe9",
                                        "\xf4",
                                        "\xc2\x85",
                                        "\xc2\xa0",
                                        "\xef\xbb\xbf",
                                        "\xed\xa0\x80",
                                        "\xf4\x8f\xb8\x80",
                                        std::string(1, '\0'),
                                        std::string(600, 'x')};
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    for (auto count = random() % 5; count > 0; --count) text += pieces[random() % pieces.size()];
    const Lock lock{{{text, {.asked = {text}, .facts = {{text, text}}, .files = {{text, text, text, {}}}}},
                     {"downloads of " + text, {.asked = {text}}}}};
    CAPTURE(seed);
    CHECK(parse_lock(format_lock(lock), "demo.lock") == lock);
  }
}

TEST_CASE("a lock may be larger than a recipe") {
  const Lock large{{{"tags", {.facts = {{"all", std::string(std::size_t{9} << 20U, 'x')}}}}}};
  CHECK(parse_lock(format_lock(large), "demo.lock") == large);
}

TEST_CASE("a lock that cannot be trusted is refused, with a way out") {
  CHECK(contains(lock_refusal("format: 2\nnew_key: 1\n").message(), "demo.lock is in lock format 2"));
  const Error conflict = lock_refusal("format: 1\n<<<<<<< HEAD\nentries: {}\n");
  CHECK(contains(conflict.message(), "merge conflict"));
  CHECK(contains(conflict.hint(), "wheelworks lock"));
  CHECK(conflict.fault() == Fault::input);
  CHECK(contains(lock_refusal("").message(), "lacks `format`"));
  const std::string good = format_lock(sample());
  CHECK(contains(lock_refusal(replace_all(good, "0]", "]")).message(), "63 digits"));
  CHECK(contains(lock_refusal(replace_all(good, "1.10, ", "")).message(), "a pinned file is"));
  CHECK(contains(lock_refusal(replace_all(good, "a-1.10", "../a")).message(), "out of its folder"));
}

}  // namespace
}  // namespace ww::lock
