// Mirror files, the order of locations, and the rules of retrying. Nothing here opens a socket.
#include "core/base/text.h"
#include "formats/archive/tar_writer.h"
#include "net/fetch/fallback.h"
#include "net/fetch/locations.h"
#include "net/http/url.h"
#include "support/errors.h"

namespace ww::fetch {
namespace {

using testing::error_from;

Mirrors mirrors_from(const TempFolder& folder, const std::string& text) {
  write_file(folder / "mirrors.yaml", text);
  return load_mirrors({folder / "mirrors.yaml"});
}

std::string addresses(const Wanted& wanted, const Mirrors& mirrors) {
  std::string text;
  for (const Location& location : locations_of(wanted, mirrors)) text += location.address + '\n';
  return text;
}

TEST_CASE("locations come in the mirror file's order, then the recipe's") {
  const TempFolder folder;
  const Mirrors mirrors = mirrors_from(folder, R"(mirrors:
  - url: https://cache.example/{sha256}/{filename}
  - prefix: https://up.example/pub/
    urls: [https://one.example/m, https://two.example/]
  - prefix: https://other.example/
    urls: [https://unused.example/]
  - dir: ./downloads
)");
  const Digest digest = Digest::of("x");
  const std::string found =
      addresses({.file = "a+b.tgz", .urls = {"https://up.example/pub/v1.tgz"}, .digest = digest}, mirrors);
  CHECK(replace_all(replace_all(found, digest.hex(), "HEX"), folder.path().native(), "DIR") ==
        "https://cache.example/HEX/a%2Bb.tgz\n"
        "https://one.example/m/v1.tgz\n"
        "https://two.example/v1.tgz\n"
        "DIR/downloads/sha256/HEX\n"
        "DIR/downloads/HEX\n"
        "DIR/downloads/a+b.tgz\n"
        "DIR/downloads/v1.tgz\n"
        "https://up.example/pub/v1.tgz\n");
}

TEST_CASE("for a script, a mirror file opens the paths that it names, and its logins go only there") {
  const TempFolder folder;
  const FetcherSettings own{.mirrors = mirrors_from(folder, R"(mirrors:
  - {prefix: "https://up.example/pub", urls: ["https://one.example/m", /srv/m]}
credentials:
  - {origin: "https://one.example", token_env: PATH}
  - {origin: "https://two.example", token_env: PATH}
  - {origin: "https://three.example/team/", token_env: PATH}
)")};
  const FetcherSettings scripts = for_scripts(own);
  const auto is_open = [&](const char* url) {
    return !scripts.http.must_be_public(http::Url::parse(url).value());
  };
  const auto has_login = [](const FetcherSettings& settings, const char* url) {
    const http::ClientSettings client{.credentials = settings.mirrors.credentials};
    return !client.credentials_for(http::Url::parse(url).value()).empty();
  };
  CHECK(is_open("https://one.example/m/a"));
  CHECK(is_open("https://up.example/pub/a"));
  CHECK_FALSE(is_open("https://one.example/admin"));
  CHECK_FALSE(is_open("https://two.example/a"));

  CHECK(has_login(scripts, "https://one.example/m/a"));
  CHECK_FALSE(has_login(scripts, "https://one.example/admin"));
  CHECK(has_login(own, "https://one.example/admin"));
  CHECK(has_login(scripts, "https://two.example/a"));
  CHECK(has_login(own, "https://three.example/team/a"));
  CHECK_FALSE(has_login(own, "https://three.example/other/a"));

  const Wanted beside{.urls = {"https://up.example/pub-old/a"}};
  CHECK(addresses(beside, scripts.mirrors) == "https://up.example/pub-old/a\n");
  CHECK(contains(addresses(beside, own.mirrors), "/srv/m-old/a\n"));
  CHECK(contains(addresses({.urls = {"https://up.example/pub/a"}}, scripts.mirrors), "/srv/m/a\n"));
}

TEST_CASE("every fault of a mirror file is reported at once, with its place") {
  const TempFolder folder;
  const Error error = error_from([&] {
    mirrors_from(folder, R"(mirrors:
  - url: https://cache.example/{sha}
  - url: https://cache.example/
  - prefix: https://up.example/
  - {dir: a, urls: [b]}
upstraem: false
credentials:
  - {origin: cache.example, token_env: TOKEN}
)");
  });
  CHECK(error.fault() == Fault::input);
  for (const char* part : {":2:10: error: unknown placeholder", ":3:10: error: this URL is the same", ":4:13",
                           "`urls` goes only with `prefix`", "`upstream`", ":8:14: error: this is not an"}) {
    CHECK_MESSAGE(contains(error.message(), part), error.message());
  }
}

TEST_CASE("ready-made sets are off until named, and rewrite to https URLs") {
  CHECK(load_mirrors({}).list.empty());
  CHECK(join(ready_made_sets(), " ") == "bazel gnu kernel sourceforge tensorflow");
  for (const std::string& name : ready_made_sets()) {
    const Mirrors mirrors = load_mirrors({name});
    const auto found = locations_of({.urls = {mirrors.list.at(0).place + "x.example/file"}}, mirrors);
    REQUIRE(found.size() > 1);
    for (const Location& location : found) {
      CHECK(http::Url::parse(location.address).value_or(http::Url{}).scheme == "https");
    }
  }
  CHECK(contains(error_from([] { load_mirrors({"gun"}); }).hint(), "gnu"));
}

TEST_CASE("waits double with jitter, and Retry-After is obeyed up to a cap") {
  CHECK(wait_before_retry(1, {}).count() == doctest::Approx(0.5).epsilon(0.1));
  CHECK(wait_before_retry(4, {}) >= Seconds(3));
  CHECK(wait_before_retry(4, {}) != wait_before_retry(4, {}));
  CHECK(wait_before_retry(20, {}) < Seconds(40));
  CHECK(wait_before_retry(1, Seconds(9)) == Seconds(9));
  CHECK(wait_before_retry(1, Seconds(86400)) == Seconds(30));
}

TEST_CASE("a place that advances for ever is still given up") {
  const Observer observer;
  Fallback fallback("file", 1, observer, Cancellation::never());
  fallback.add("here", [] { return Miss{.kind = Miss::Kind::advanced, .reason = "cut"}; });
  CHECK_FALSE(fallback.run());
  CHECK(fallback.reasons() == "\n  here: cut (tried 100 times)");
}

TEST_CASE("a URL's identity tells queries apart and shows no secret") {
  const std::string identity = url_identity("https://me:hunter2@example.org/get?v=1&key=hunter2");
  CHECK_FALSE(contains(identity, "hunter2"));
  CHECK(identity == url_identity("https://example.org/get?v=1&key=hunter2"));
  CHECK(identity != url_identity("https://example.org/get?v=2&key=hunter2"));
}

}  // namespace
}  // namespace ww::fetch
