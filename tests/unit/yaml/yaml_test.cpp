#include <doctest/doctest.h>
#include <fmt/core.h>

#include <random>

#include "core/base/text.h"
#include "formats/yaml/reader.h"
#include "support/errors.h"

namespace ww::yaml {
namespace {

using testing::error_from;

std::string show(const Node& node) {
  std::vector<std::string> parts;
  for (const Node* item : node.items) parts.push_back(show(*item));
  for (const auto& [key, value] : node.entries) parts.push_back(key->text + "=" + show(*value));
  if (node.kind == Node::Kind::list) return "[" + join(parts, " ") + "]";
  if (node.kind == Node::Kind::mapping) return "{" + join(parts, " ") + "}";
  return node.kind == Node::Kind::null ? "<" + node.text + ">" : node.text;
}

std::string parsed(const std::string& text) {
  Diagnostics diagnostics;
  const auto document = Document::parse(text, "f.yaml", diagnostics);
  diagnostics.throw_if_any();
  return show(document.root());
}

void check_refused(const std::string& text, const std::string& expected) {
  const Error error = error_from([&] { parsed(text); });
  CHECK(error.fault() == Fault::input);
  CHECK_MESSAGE(contains(error.message(), expected), error.message());
}

// The value of a file with one key, and the faults found in reading it.
struct Sample {
  explicit Sample(const std::string& value)
      : document(Document::parse("key: " + value, "f.yaml", diagnostics)) {}
  Value value() { return Value(document, diagnostics).mapping({"key"})["key"]; }
  std::string faults() const {
    std::vector<std::string> messages;
    for (const Diagnostic& each : diagnostics.all()) messages.push_back(each.message);
    return join(messages, "; ");
  }

  Diagnostics diagnostics;
  Document document;
};

TEST_CASE("scalars stay text") {
  CHECK(parsed("[3.10, 1.20, no, 010, 2022.10, 1e3]") == "[3.10 1.20 no 010 2022.10 1e3]");
  CHECK(parsed("a:\nnull: ~\nb: null # c\nc: [null]") == "{a=<> null=<~> b=<null> c=[<null>]}");
  CHECK(Sample("null").value().text() == "null");
}

TEST_CASE("CRLF and a byte-order mark read like a plain file") {
  CHECK(parsed("\xEF\xBB\xBF"
               "a: |\r\n  x\r\n  y\r\nb: 1\r\n") == "{a=x\ny\n b=1}");
}

TEST_CASE("a file's end changes no block scalar") {
  CHECK(parsed("a: |\n  x") == "{a=x}");
  CHECK(parsed("a: |\n  x\n  ") == "{a=x\n}");
  CHECK(parsed("a: |+\n  x\n\n") == "{a=x\n\n}");
  CHECK(parsed("a: b\n") == "{a=b}");
  CHECK(parsed("---\na: b\n...\n") == "{a=b}");
  CHECK(parsed("") == "<>");
  CHECK(parsed("# nothing\n") == "<>");
}

TEST_CASE("own keys win over merged ones, and earlier merges over later ones") {
  CHECK(parsed("- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {<<: [*a, *b], x: 3}") ==
        "[{x=1 y=1} {y=2 z=2} {x=3 y=1 z=2}]");
}

TEST_CASE("what yaml-cpp would drop or misread is refused") {
  check_refused("a: 1\nb: 2\na: 3\n", "f.yaml:3:1: error: the key `a` is repeated");
  check_refused("a: 1\n---\nb: 2\n", "f.yaml:2:1: error: a second document");
  check_refused("a: \"open\nb: 2\n", "f.yaml:1:4: error: a quote here");
  check_refused("a: 'open\n  ", "never closed");
  check_refused("run: ! grep x file\n", "tags are not supported");
  check_refused("&a [*a]", "stands inside");
  check_refused("a: {<<: text}", "`<<` takes a mapping");
  check_refused("{[a]: b}", "a key must be text");
  check_refused("a: \"\\0\"", "NUL");
  check_refused("a: b\x04\nc: d\n", "line 1 has the byte 0x04");
  check_refused("{a: b}, c", "outside the document");
}

TEST_CASE("another encoding or a merge conflict is named") {
  check_refused(std::string("\xFF\xFE"
                            "a\0:\0",
                            6),
                "UTF-16");
  check_refused(std::string("a\0:\0", 4), "UTF-16");
  check_refused("a: b\n# caf\xE9\n", "line 2 has the byte 0xE9");
  check_refused("a: \xED\xA0\x80", "not UTF-8");
  check_refused("a: 1\n<<<<<<< HEAD\nb: 2\n",
                "f.yaml:2:1: error: the file holds an unresolved merge conflict");
  CHECK(parsed("a: é€😀") == "{a=é€😀}");
}

TEST_CASE("what comes along with pasted text is named") {
  check_refused("a: 1\nb:\u00a02\n", "f.yaml:2:3: error: this is a no-break space");
  check_refused("a:\n\u00a0\u00a0b: 2\n", "f.yaml:2:1: error: this is a no-break space");
  check_refused("```yaml\na: 1\n```\n", "Markdown fences");
  CHECK(parsed("a: 1\u00a0kg") == "{a=1\u00a0kg}");
}

TEST_CASE("limits") {
  CHECK_NOTHROW(parsed(std::string(limits::depth, '[') + std::string(limits::depth, ']')));
  check_refused(std::string(limits::depth + 1, '[') + std::string(limits::depth + 1, ']'), "limit of 64");
  check_refused(std::string(1'000'000, '['), "limit of 64");
  check_refused(std::string(limits::file_size + 1, '#'), "larger than the limit");
  std::string bomb = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 60; ++i) bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  check_refused(bomb, "aliases written out");
  CHECK(read_text("/dev/zero").size() < 2 * limits::file_size);
}

TEST_CASE("any quoted text reads back the same") {
  const std::vector<std::string> pieces{"a",  "1", " ",  ":",    "#",  ",",  "[",    "]", "{", "}",
                                        "\"", "'", "\\", "\n",   "\t", "\r", "\x01", "*", "&", "!",
                                        "-",  "?", "~",  "null", "é",  "<<", "@",    "|", ">"};
  for (unsigned seed = 0; seed < 1500; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    for (auto count = random() % 5; count > 0; --count) text += pieces[random() % pieces.size()];
    CAPTURE(text);
    CHECK(parsed(fmt::format("a: {0}\nb: [{0}]\n", quote(text))) == fmt::format("{{a={0} b=[{0}]}}", text));
  }
  CHECK(quote("cython<3.2") == "cython<3.2");
}

TEST_CASE("typed values") {
  CHECK(Sample("Yes").value().boolean() == true);
  CHECK(Sample("010").value().number(0, 10) == 10U);
  CHECK(Sample("1m30s").value().duration() == std::chrono::seconds(90));
  CHECK(Sample("2K").value().size() == 2048U);
  CHECK(Sample(Digest::of("x").hex()).value().digest() == Digest::of("x"));
  CHECK(Sample("a").value().texts() == std::vector<std::string>{"a"});
  CHECK(Sample("[a, b]").value().texts() == std::vector<std::string>{"a", "b"});
  CHECK(Sample("x").value().with_text("7").number(0, 10) == 7U);
}

TEST_CASE("reading goes on after a fault") {
  Sample sample("{retries: 11, timout: 3, quick: maybe}");
  const Mapping section = sample.value().mapping({"retries", "timeout", "quick", "url", "path"});
  CHECK_FALSE(section["retries"].number(0, 10));
  CHECK_FALSE(section["quick"].boolean());
  CHECK_FALSE(section.required("timeout").duration());
  CHECK_FALSE(section.one_of({"url", "path"}));
  CHECK(sample.faults() ==
        "unknown key `timout` in `key`; `retries` takes a whole number from 0 to 10, not `11`; "
        "`quick` takes true or false, not `maybe`; `key` needs one of: url, path");
}

TEST_CASE("a key that an item lacks is reported at that item") {
  Sample sample("\n- {url: a}\n- {}");
  for (const Value& item : sample.value().list()) item.mapping({"url"}).required("url");
  CHECK(sample.faults() == "this item of `key` lacks `url`");
  CHECK(sample.diagnostics.all().at(0).where.line == 3);
}

TEST_CASE("a key with nothing after it is an empty collection, but no text") {
  Sample sample("");
  CHECK(sample.value().list().empty());
  CHECK(sample.value().fields().empty());
  CHECK(sample.faults().empty());
  CHECK_FALSE(sample.value().text());
  CHECK(sample.faults() == "`key` has no value");
}

}  // namespace
}  // namespace ww::yaml
