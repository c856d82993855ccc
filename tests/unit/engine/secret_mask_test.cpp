#include "core/engine/secret_mask.h"

#include <doctest/doctest.h>

#include <random>

#include "core/base/text.h"

namespace ww::engine {
namespace {

void check_every_cut(const SecretMask& mask, const std::string& text, const std::string& expected) {
  for (std::size_t cut = 0; cut <= text.size(); ++cut) {
    SecretMask stream = mask;
    std::string masked = stream.feed(text.substr(0, cut));
    masked += stream.finish(text.substr(cut));
    CHECK(masked == expected);
  }
}

TEST_CASE("a secret is masked wherever the stream is cut") {
  check_every_cut(SecretMask({"hunter2", "hunter22", "line-one\nline-two", "", "pw"}),
                  "a hunter2 hunt hunter22 line-one! pw hunter",
                  "a ******** hunt ******** ********! ******** hunter");
}

TEST_CASE("a key is masked whole, and line by line") {
  const SecretMask mask({"-----BEGIN KEY-----\nAbCdEfGh\nxy==\n-----END KEY-----\n"});
  check_every_cut(mask, R"("-----BEGIN KEY-----\nAbCdEfGh\nxy==\n-----END KEY-----\n")",
                  R"("-----********\n")");
  check_every_cut(mask, "--------\n> AbCdEfGh\n", "--------\n> ********\n");
}

TEST_CASE("secrets that overlap leave nothing of either") {
  check_every_cut(SecretMask({"abcdef", "defghi"}), "<abcdefghi>", "<********>");
}

TEST_CASE("each character may be escaped or not, whatever its neighbours are") {
  const SecretMask mask({"a'b\"c/d e%\\\u00e9\U0001f511z"});
  for (const std::string spelling : {
           "a'\\''b\"c/d e%\\\u00e9\U0001f511z",
           R"(a\'b"c/d e%\\\303\251\360\237\224\221z)",
           R"(a'b\"c\/d e%\\\u00e9\ud83d\udd11z)",
           R"(a\u0027b\\\"c/d e%\\\\\\u00E9\\uD83D\\uDD11z)",
           R"(a\'b"c/d e%\\\xc3\xa9\xf0\x9f\x94\x91z)",
           "a%27b%22c/d%20e%25%5C%C3%A9%F0%9F%94%91z",
           "a'b%22c%2fd+e%25%5c%c3%a9%f0%9f%94%91z",
           "a&#x27;b&quot;c/d e%\\\u00e9\U0001f511z",
       }) {
    check_every_cut(mask, "the text before <" + spelling + "> and after",
                    "the text before <********> and after");
  }
}

TEST_CASE("escapes hide no secret, whether they split it or hold it") {
  const SecretMask mask({"tok_9f8e7d"});
  check_every_cut(mask, "a \x1b[01;31m\x1b[Ktok_\x1b[m\x1b[K9f8e7d b", "a \x1b[01;31m\x1b[K********\x1b[m b");
  check_every_cut(mask, "tok\x1b]0;title\x1b\\_9f\x1b(B8e7d", "********\x1b[m");
  check_every_cut(mask, "\x1b]8;;http://h/tok_9f8e7d\alink", "\x1b]8;;http://h/********\alink");
  check_every_cut(mask, "\x1b[tok_9f8e7d \x1b[", "\x1b[******** \x1b[");
}

TEST_CASE("a whole line is not held back, and nothing is held for ever") {
  SecretMask mask({"tok_9f8e7d6c5b4a"});
  for (char last = ' '; last <= '~'; ++last)
    CHECK(mask.feed({std::string{last, '\n'}}) == std::string{last, '\n'});
  std::size_t passed = mask.feed("\x1b]").size();
  for (int piece = 0; piece < 4; ++piece) passed += mask.feed(std::string(1U << 20U, '.')).size();
  CHECK(passed > 0);
}

TEST_CASE("sampling misses no secret, whatever its length and place") {
  for (unsigned seed = 0; seed < 150; ++seed) {
    std::mt19937 random(seed);
    std::string secret;
    for (std::size_t left = 1 + (random() % 50); left > 0; --left) secret += "abc123%/@"[random() % 9];
    std::string text;
    std::string expected;
    for (int part = 0; part < 10; ++part) {
      const std::string filler(1 + (random() % 40), '.');
      text += filler + (random() % 2 == 0 ? secret : escape_url(secret));
      expected += filler + "********";
    }
    SecretMask mask({secret});
    std::string masked;
    for (std::size_t at = 0, size = 0; at < text.size(); at += size) {
      size = 1 + (random() % 100);
      masked += mask.feed(text.substr(at, size));
    }
    CHECK_MESSAGE(masked + mask.finish() == expected, secret);
  }
}

}  // namespace
}  // namespace ww::engine
