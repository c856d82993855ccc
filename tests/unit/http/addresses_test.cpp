// Hosts are numbers or no valid names, so nothing here asks a name server or opens a connection.
#include "net/http/addresses.h"

#include <arpa/inet.h>
#include <doctest/doctest.h>

#include "net/http/url.h"

namespace {

bool is_public_host(const std::string& host) {
  const ww::http::Lookup found =
      ww::http::look_up(ww::http::Url::parse("http://" + host + "/").value(), ww::Cancellation::never());
  REQUIRE_FALSE(found.addresses.empty());
  return found.all_public;
}

bool may_connect_to(const char* address, std::uint16_t port, const ww::Environment& variables) {
  sockaddr_in peer{.sin_family = AF_INET, .sin_port = htons(port)};
  REQUIRE(::inet_pton(AF_INET, address, &peer.sin_addr) == 1);
  return ww::http::may_connect(reinterpret_cast<const sockaddr&>(peer),
                               ww::http::proxy_endpoints(variables, ww::Cancellation::never()));
}

bool covers(const std::optional<ww::http::UrlRange>& range, const std::string& path) {
  return range.value().covers(ww::http::Url::parse("http://a.example" + path).value());
}

}  // namespace

TEST_CASE("loopback, private and link-local addresses are not public, however they are spelt") {
  for (const std::string host :
       {"127.0.0.1",        "127.255.255.254", "0.0.0.0",         "10.1.2.3",
        "172.16.0.1",       "172.31.255.255",  "192.168.1.1",     "169.254.1.1",
        "100.64.0.1",       "224.0.0.1",       "255.255.255.255", "2130706433",
        "0x7f.1",           "012.1.2.3",       "[::1]",           "[::]",
        "[fe80::1]",        "[fd00::1]",       "[ff02::1]",       "[::ffff:10.0.0.1]",
        "[64:ff9b::a00:1]", "[2002:a00:1::]"}) {
    CAPTURE(host);
    CHECK_FALSE(is_public_host(host));
  }
}

TEST_CASE("their neighbours are public") {
  for (const std::string host : {"9.255.255.255", "11.0.0.0", "172.15.255.255", "172.32.0.0", "192.169.0.0",
                                 "169.255.0.0", "100.128.0.0", "[2001:db8::1]", "[::ffff:192.0.2.1]"}) {
    CAPTURE(host);
    CHECK(is_public_host(host));
  }
}

TEST_CASE("a name that cannot be resolved is not public") {
  const auto url = ww::http::Url::parse("http://" + std::string(70, 'a') + ".invalid/").value();
  CHECK_FALSE(ww::http::look_up(url, ww::Cancellation::never()).all_public);
}

TEST_CASE("a proxy excuses its own address and port, and nothing else") {
  for (const char* setting : {"http://10.0.0.1:3128", "10.0.0.1:3128", "socks5h://me:a@10.0.0.1:3128/"}) {
    CAPTURE(setting);
    CHECK(may_connect_to("10.0.0.1", 3128, {{"all_proxy", setting}}));
    CHECK_FALSE(may_connect_to("10.0.0.2", 3128, {{"all_proxy", setting}}));
    CHECK_FALSE(may_connect_to("10.0.0.1", 80, {{"all_proxy", setting}}));
  }
  CHECK(may_connect_to("10.0.0.1", 1080, {{"http_proxy", "http://me:1@10.0.0.1"}}));
  CHECK(may_connect_to("10.0.0.1", 443, {{"HTTPS_PROXY", "https://10.0.0.1"}}));
  CHECK(may_connect_to("192.0.2.1", 80, {}));
  CHECK_FALSE(ww::http::names_a_proxy({{"http_proxy", ""}, {"no_proxy", "*"}}));
}

TEST_CASE("a range has the paths below it, and none beside or above") {
  using ww::http::UrlRange;
  for (const char* named : {"http://a.example/pub", "http://A.example:80/pub/"}) {
    for (const char* path : {"/pub", "/pub/", "/pub/a/b?c", "/pub.git/info/refs", "/pub/a..b"})
      CHECK_MESSAGE(covers(UrlRange::below(named), path), std::string(path));
    for (const char* path : {"/", "/public", "/pub-old/a", "/a/pub", ":81/pub/a", "/pub/../a",
                             "/pub/%2E%2e/a", "/pub/..%2fa", "/pub/..;/a", "/pub/%252e%252e/a", "/?/pub/"})
      CHECK_FALSE_MESSAGE(covers(UrlRange::below(named), path), std::string(path));
  }
  CHECK(covers(UrlRange::below("http://a.example"), "/any/thing"));
  CHECK(covers(UrlRange::below("http://a.example/demo-"), "/demo-1.0/a"));
  CHECK_FALSE(covers(UrlRange::below("http://a.example/*/"), "/a/b"));

  const auto pattern = UrlRange::of_pattern("http://a.example/{sha256}/{filename}");
  CHECK(covers(pattern, "/" + std::string(64, 'f') + "/a.tgz"));
  CHECK_FALSE(covers(pattern, "/admin/a.tgz"));
  CHECK_FALSE(covers(UrlRange::of_pattern("http://a.example/{filename}"), "/admin/a"));
}
