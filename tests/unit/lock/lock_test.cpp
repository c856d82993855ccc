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
  const Key download{.kind = Kind::download, .subject = "https://example.org/a"};
  return {{{{Kind::source}, {.asked = {"git", "main"}, .facts = {{"commit", "0123"}}}},
           {{.kind = Kind::requirements, .python = "cp310", .purpose = "build"},
            {.asked = {"a>=1,<2"}, .files = {{"a", "1.10", "a-1.10-py3-none-any.whl", Digest{}}}}},
           {{Kind::step, "get"}, {.downloads = {download}}}}};
}

TEST_CASE("format 2 of the lock") {
  const std::string text = R"(# Written by wheelworks; commit it. Each file is [name, version, file, sha256].
format: 2
entries:

  - key: {kind: source}
    sum: 24f38cec8b35
    asked: [git, main]
    facts:
      commit: 0123

  - key: {kind: requirements, python: cp310, purpose: build}
    sum: ee0020791925
    asked: ["a>=1,<2"]
    files:
      - [a, 1.10, a-1.10-py3-none-any.whl, 0000000000000000000000000000000000000000000000000000000000000000]

  - key: {kind: step, subject: get}
    downloads:
      - {kind: download, subject: "https://example.org/a"}
)";
  CHECK(format_lock(sample()) == text);
  CHECK(parse_lock(text, "demo.lock") == sample());
  CHECK(parse_lock(replace_all(text, "\n", "\r\n"), "demo.lock") == sample());
}

TEST_CASE("an entry that was merged line by line is refused, unless its sum is deleted") {
  for (const auto& [old_part, new_part] :
       {std::pair("<2", "<1.5"), std::pair("a-1.10-", "a-2-"), std::pair("0123", "4567")}) {
    const std::string merged = replace_all(format_lock(sample()), old_part, new_part);
    CHECK(lock_refusal(merged).fault() == Fault::input);
    CHECK(parse_lock(replace_all(merged, "sum:", "#"), "demo.lock") != sample());
  }
}

TEST_CASE("a new answer keeps the one that it displaces") {
  Lock lock = sample();
  const Key key{Kind::source};
  const Entry old = lock.entries.at(key);
  lock.put_answer(key, {.asked = {"other"}});
  CHECK(lock.entries.at(key).asked == std::vector<std::string>{"other"});
  CHECK(lock.entries.at(key.apart_for(old.asked)) == old);
}

TEST_CASE("empty and awkward text survives") {
  const Lock awkward{{{{Kind::file, "a: b #"},
                       {.asked = {"", "null", "x\ny"}, .facts = {{"~", ""}}, .files = {{"", "", "", {}}}}},
                      {{}, {}}}};
  CHECK(parse_lock(format_lock(awkward), "demo.lock") == awkward);
  CHECK(parse_lock(format_lock({}), "demo.lock") == Lock{});
  CHECK(load_lock("tests/no-such.lock") == Lock{});
}

// In any bytes and of any length, with a leaning to what YAML takes for syntax.
std::string random_text(std::mt19937& random) {
  static const std::vector<std::string> pieces{"a",
                                               ",",
                                               "{",
                                               "}",
                                               "[",
                                               "]",
                                               "~",
                                               "null",
                                               "*",
                                               "&",
                                               "!",
                                               "%",
                                               "'",
                                               "\t",
                                               "---",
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
  std::string text;
  for (auto count = random() % 5; count > 0; --count)
    text +=
        random() % 8 == 0 ? std::string(1, static_cast<char>(random())) : pieces[random() % pieces.size()];
  return text;
}

Key random_key(std::mt19937& random) {
  Key key{.kind = static_cast<Kind>(random() % kind_names.size())};
  for (const auto& [name, field] : key_fields) {
    if (random() % 3 == 0) key.*field = random_text(random);
  }
  return key;
}

TEST_CASE("a lock that is written is read back the same, whatever the names in it") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const auto text = [&] { return random_text(random); };
    Lock lock;
    for (auto entries = random() % 4; entries > 0; --entries) {
      Entry& entry = lock.entries[random_key(random)];
      for (auto count = random() % 3; count > 0; --count) entry.asked.push_back(text());
      for (auto count = random() % 3; count > 0; --count) entry.facts.insert({text(), text()});
      for (auto count = random() % 3; count > 0; --count) entry.downloads.insert(random_key(random));
      if (random() % 2 == 0) entry.files.push_back({text(), text(), text(), Digest::of(text())});
    }
    CAPTURE(seed);
    CHECK(parse_lock(format_lock(lock), "demo.lock") == lock);
  }
}

TEST_CASE("a lock may be larger than a recipe") {
  const Lock large{{{{Kind::git_refs}, {.facts = {{"all", std::string(std::size_t{9} << 20U, 'x')}}}}}};
  CHECK(parse_lock(format_lock(large), "demo.lock") == large);
}

TEST_CASE("a lock that cannot be trusted is refused, with a way out") {
  CHECK(contains(lock_refusal("format: 3\nnew_key: 1\n").message(), "demo.lock is in lock format 3"));
  const Error conflict = lock_refusal("format: 1\n<<<<<<< HEAD\nentries: {}\n");
  CHECK(contains(conflict.message(), "merge conflict"));
  CHECK(contains(conflict.hint(), "wheelworks lock"));
  CHECK(conflict.fault() == Fault::input);
  CHECK(contains(lock_refusal("").message(), "lacks `format`"));
  const std::string good = format_lock(sample());
  CHECK(contains(lock_refusal(replace_all(good, "0]", "]")).message(), "63 digits"));
  CHECK(contains(lock_refusal(replace_all(good, "1.10, ", "")).message(), "a pinned file is"));
  CHECK(contains(lock_refusal(replace_all(good, "a-1.10", "../a")).message(), "out of its folder"));
  CHECK(contains(lock_refusal(good + "  - key: {kind: source}\n").message(), "has the same key"));
  CHECK(contains(lock_refusal(replace_all(good, "kind: step", "kind: stop")).message(), "stop"));
  CHECK(contains(lock_refusal(replace_all(good, "python:", "pyton:")).message(), "pyton"));
}

}  // namespace
}  // namespace ww::lock
