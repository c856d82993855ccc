// What a script's request is called, where its headers go, and which redirects it sees.
#include <doctest/doctest.h>

#include "core/base/text.h"
#include "exec/downloads/changed_answers.h"
#include "exec/downloads/cookies.h"
#include "exec/downloads/package_managers.h"
#include "exec/downloads/upstream.h"

namespace ww::downloads {
namespace {

const std::string url = "https://example.org/pub/a.tar.gz";

SecretMask mask_of(const std::string& token) {
  return SecretMask(Environment{{"TOKEN", token}});
}

FileRequest request_with(const http::Headers& headers, const std::string& token = "first-token") {
  return FileRequest::from({.url = http::Url::parse(url).value(), .headers = headers}, url, mask_of(token));
}

TEST_CASE("a URL is the same whatever its secret's value, however that is spelt") {
  const std::string identity = mask_of("plain-token").identity_of(url + "?key=plain-token&v=1");
  for (const std::string spelt : {"A/b+c%20d", "A%2Fb%2Bc%20d", "A%2Fb%2Bc+d", "A%2fb%2bc+d"}) {
    const std::string value = spelt.starts_with("A/") ? spelt : "A/b+c d";
    CHECK(mask_of(value).identity_of(url + "?key=" + spelt + "&v=1") == identity);
  }
  CHECK(mask_of("plain-token").identity_of(url + "?key=plain-token&v=2") != identity);
  CHECK(mask_of(url).identity_of(url) == "secret://***TOKEN***");
}

TEST_CASE("a new secret is revealed as the old one was spelt") {
  CHECK(mask_of("new/one").reveal(mask_of("old/one").hide_exactly("old/one?a=old%2Fone")) ==
        "new/one?a=new%2Fone");
}

TEST_CASE("a secret is hidden whole, though another lies within it or within its mark") {
  const SecretMask mask(Environment{{"ACCOUNT", "acme"}, {"TOKEN", "acme-9f8e"}, {"WORD", "TOKEN"}});
  CHECK(mask.hide("/acme/acme-9f8e/") == "/***ACCOUNT***/***TOKEN***/");
  CHECK(mask_of("token\n").hide("/token/") == "/***TOKEN***/");
}

TEST_CASE("a secret URL is hidden as it reaches the proxy, and so are its folders") {
  for (const char* secret : {"https://me:pw@example.org/key/a", "https://EXAMPLE.org:443/key/a\n"}) {
    const SecretMask mask = mask_of(secret);
    CHECK(mask.identity_of("https://example.org/key/a") == "secret://***TOKEN***");
    CHECK(mask.identity_of("https://example.org/key/b") == "secret://***TOKEN-1***b");
    CHECK(mask.identity_of(url) == url);
    CHECK(mask_of("https://example.org/new/a").reveal(mask.hide_exactly("https://example.org/key/b")) ==
          "https://example.org/new/b");
  }
  CHECK(mask_of("https://me:pw@example.org").identity_of(url) == url);
}

TEST_CASE("a header with a new value gets no other bytes in place of its old pin") {
  const auto pin = [](const http::Headers& headers, const std::string& bytes, lock::Lock pins = {}) {
    const FileRequest request = request_with(headers);
    const lock::PinnedFile file{.name = "a", .file = "a", .sha256 = Digest::of(bytes)};
    pins.entries[request.name] = lock::PinnedResponse{.asked = request.asked, .file = file}.entry();
    return pins;
  };
  const lock::Lock old = pin({{"x-time", "1"}}, "old");
  CHECK(pin_with_changed_answer(old, pin({{"x-time", "2"}}, "new")) == old.entries.begin()->first);
  CHECK(pin_with_changed_answer(old, pin({}, "new")));
  CHECK_FALSE(pin_with_changed_answer(old, pin({{"x-time", "2"}}, "old")));
  CHECK_FALSE(pin_with_changed_answer(old, pin({{"x-time", "2"}}, "new", old)));
  CHECK_FALSE(pin_with_changed_answer(old, pin({{"accept", "a/b"}}, "new")));
}

TEST_CASE("a cookie's value stays out of the lock, and goes back only to its own host") {
  const std::string lines = "id=hunter2; Path=/; Expires=Fri, 01 Jan 2100 00:00:00 GMT\nold=1; Max-Age=0";
  const Trail setter{request_with({})};
  const std::string pinned = pinned_cookies(setter.front(), lines);
  CHECK(matches_glob("id=wheelworks-*; Path=/\nold=*; Max-Age=0", pinned));
  CHECK_FALSE(contains(pinned, "hunter2"));

  CookieJar jar;
  jar.note_given(setter, pinned);
  Trail next{request_with({{"cookie", "own=1; " + pinned.substr(0, pinned.find(';'))}})};
  const auto sent = [&] {
    return jar.with_values(next, [&](const Trail&) { return std::string(lines); })
        .front()
        .logins.at("cookie");
  };
  CHECK(sent() == "own=1; id=hunter2");
  next.front().url = "https://other.example.org/a";
  CHECK(sent() == "own=1");
}

TEST_CASE("a cookie from another step, or outside the Cookie header, is refused") {
  const std::string cookie = pinned_cookies(request_with({}), "id=1");
  FileRequest in_query = request_with({});
  in_query.url += '?' + cookie;
  for (const auto& request :
       {request_with({{"cookie", cookie}}), request_with({{"x-csrf", cookie}}), in_query})
    CHECK_THROWS_AS(CookieJar().with_values({request}, {}), Error);
}

TEST_CASE("a replay does not depend on which answer renewed a cookie last") {
  const auto after = [](const std::string& setter) {
    return request_with({{"cookie", pinned_cookies({.name = {.subject = setter}}, "lb=1")}});
  };
  lock::Lock pins;
  const auto pin = [&](const FileRequest& request, const std::string& bytes) {
    const lock::PinnedFile file{.name = "a", .file = "a", .sha256 = Digest::of(bytes)};
    pins.entries[request.name] =
        lock::PinnedResponse{.asked = request.asked, .headers = {{"set-cookie", "lb"}}, .file = file}.entry();
  };
  const auto is_pinned = [&](const FileRequest& request) {
    return pins.entries.contains(key_in_replay(pins, request));
  };
  pin(after("a"), "same");
  CHECK_FALSE(is_pinned(after("z")));
  pin(after("b"), "same");
  CHECK(is_pinned(after("z")));
  CHECK(is_pinned(request_with({})));
  CHECK_FALSE(is_pinned(request_with({{"cookie", "lb=own"}})));
  CHECK_FALSE(is_pinned(request_with({{"accept", "a/b"}})));
  pin(after("c"), "other");
  CHECK_FALSE(is_pinned(after("z")));
  CHECK(key_in_replay(pins, after("c")) == after("c").name);
}

TEST_CASE("a link is renamed, and keeps a query only for paging") {
  const auto rename = [](const std::string& link) {
    return link == "/own" ? std::nullopt : std::optional("/new" + link);
  };
  CHECK(
      links_for_script(
          R"(</a?p=2,3>; title="x, y"; rel="next", </own>; rel=up, </b?sig=1>; rel=duplicate, </c>; rel=help)",
          rename) == R"(</new/a?p=2,3>; title="x, y"; rel="next", </new/c>; rel=help)");
}

TEST_CASE("a request is named by the headers that may choose the answer") {
  CHECK(request_with({{"accept", "*/*"}, {"user-agent", "curl"}, {"range", "bytes=1-"}, {"host", "h"}})
            .name.request() == url);
  CHECK(request_with({{"accept", "a/b"}}).name.request() != request_with({{"accept", "c/d"}}).name.request());
  CHECK(request_with({{"x-flavour", "1"}}).name.request() !=
        request_with({{"x-flavour", "2"}}).name.request());
  CHECK(request_with({{"authorization", "Basic 1"}}).name.request() ==
        request_with({{"authorization", "Basic 2"}}).name.request());
  CHECK(request_with({{"private-token", "first-token"}}).name.request() ==
        request_with({{"private-token", "second-token"}}, "second-token").name.request());
  for (const char* fresh : {"x-amzn-trace-id", "traceparent", "x-ms-client-request-id", "x-correlation-id"})
    CHECK(request_with({{fresh, "1"}}).name.request() == url);
  CHECK(request_with({{"accept", "a/b"}}).name.url() == url);
}

TEST_CASE("a request with many headers keeps the name that locks have for it") {
  const FileRequest request =
      request_with({{"a", "1"}, {"b", "1"}, {"c", "1"}, {"d", "1"}, {"e", "1"}, {"f", "1"}});
  CHECK(request.name.detail ==
        "with a, b, c, d, e and 1 more (" + Digest::of(join(request.asked, "\n")).short_hex() + ")");
}

TEST_CASE("no mirror gets a login, and the lock has no value that may be one") {
  const FileRequest request = request_with({{"accept", "a/b"},
                                            {"authorization", "Basic hunter2"},
                                            {"cookie", "hunter2"},
                                            {"private-token", "first-token"},
                                            {"x-key", "hunter2"}});
  CHECK(request.headers == http::Headers{{"accept", "a/b"}, {"x-key", "hunter2"}});
  CHECK(request.logins.size() == 3);
  CHECK_FALSE(contains(request.name.request() + join(request.asked, " "), "hunter2"));
  CHECK(trail_in_lock(request.name, {.asked = request.asked}).front().headers ==
        http::Headers{{"accept", "a/b"}});
  CHECK_FALSE(can_ask_again(request.name, {.asked = request.asked}));
  CHECK(can_ask_again(request.name, {.asked = request_with({{"accept", "a/b"}}).asked}));
}

TEST_CASE("a mirror's redirect is shown under the server's name, or else is its own affair") {
  using Kind = fetch::Mirror::Kind;
  const fetch::Mirrors mirrors{
      .list = {{Kind::prefix, "https://example.org/", {"https://me:pw@m.test/org/", "https://n.test/"}},
               {Kind::prefix, "https://cdn.example/", {"https://m.test/cdn/"}},
               {Kind::prefix, "https://", {"https://all.test/"}}}};
  const auto shown = [&](const std::string& location, const std::string& place) {
    return location_for_script(mirrors, url, {place, {.status = 302, .headers = {{"location", location}}}})
        .value_or("followed");
  };
  const std::string mirror = "https://me:pw@m.test/org/pub/a.tar.gz";
  CHECK(shown("https://store.test/1?sig=2", url) == "https://store.test/1?sig=2");
  CHECK(shown("b.tar.gz", mirror) == "b.tar.gz");
  CHECK(shown("/org/v2?x=1", mirror) == "https://example.org/v2?x=1");
  CHECK(shown("https://m.test/cdn/1", mirror) == "https://cdn.example/1");
  CHECK(shown("https://cdn.example/1", mirror) == "https://cdn.example/1");
  for (const char* own : {"/storage/1", "https://store.test/1?sig=2", "https://n.test/pub/a.tar.gz",
                          "https://example.org/pub/a.tar.gz?failed=m"})
    CHECK(shown(own, mirror) == "followed");
}

TEST_CASE("only a repository's own files go stale with its index") {
  lock::Lock pins;
  for (const char* path : {"os/repodata/repomd.xml", "os/repodata/1-primary.xml.gz", "os/Packages/z/z-1.rpm",
                           "os/libfoo.tar.gz", "vendor/tool-1.rpm", "other/repodata/repomd.xml"})
    pins.entries[{lock::Kind::download, "https://example.org/" + std::string(path)}] = {};
  pins.entries[{lock::Kind::download, "https://cdn.example/1"}] =
      lock::PinnedResponse{.reached_from = {"https://example.org/os/y-1.rpm"}}.entry();
  std::vector<std::string> kept;
  for (const auto& pin : without_repositories(pins, {"https://example.org/os/repodata/repomd.xml"}).entries)
    kept.push_back(pin.first.subject.substr(pin.first.subject.find(".org/") + 5));
  CHECK(join(kept, " ") == "os/libfoo.tar.gz other/repodata/repomd.xml vendor/tool-1.rpm");
}

}  // namespace
}  // namespace ww::downloads
