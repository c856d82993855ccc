// URLs, netrc and the memory of dead hosts. Transfers are tested end to end, against real sockets.
#include <doctest/doctest.h>

#include <ostream>

#include "core/base/units.h"
#include "net/http/client.h"
#include "net/http/hosts.h"
#include "net/http/netrc.h"
#include "net/http/url.h"

namespace ww::http {
namespace {

TEST_CASE("an origin is the scheme, the host and the port") {
  const Url url = Url::parse("HTTPS://me:p%40ss@Example.org/a b?x=1").value_or(Url{});
  CHECK(url.origin() == "https://example.org:443");
  CHECK(url.user == "me");
  CHECK(url.password == "p@ss");
  CHECK(url.without_login == "https://Example.org/a%20b?x=1");
  for (const char* other : {"file:///etc/passwd", "ftp://example.org/x", "example.org/x", ""}) {
    CHECK_FALSE(Url::parse(other));
  }
}

TEST_CASE("a redacted URL has no login, query or control character") {
  CHECK(redact("https://me:p@ss@example.org/a@b?token=1#c") == "https://example.org/a@b");
  CHECK(redact("https://example.org/\x1b[2J") == "https://example.org/?[2J");
  CHECK(redact("git@example.org:team/demo.git") == "git@example.org:team/demo.git");
}

TEST_CASE("a file name from a URL cannot leave its folder") {
  CHECK(file_name_of("https://example.org/a/demo%2B1.tar.gz?x=/y") == "demo+1.tar.gz");
  CHECK(file_name_of("https://example.org/100%") == "100%");
  CHECK(file_name_of("https://example.org/..%2Fx").empty());
  CHECK(file_name_of("https://example.org/%2e%2e").empty());
}

TEST_CASE("netrc is read as curl and Python write it") {
  const Netrc netrc = parse_netrc(
      "# machine commented.example login x\r\n"
      "machine A.example login me password #1\r\n"
      "macdef init\r\nmachine macro.example\r\n\r\n"
      "machine b.example\n  login you\n  password \"two \\\"words\\\"\"\n"
      "machine a.example login later password later\n"
      "default login anonymous password none\n");
  REQUIRE(netrc.size() == 2);
  CHECK(netrc.at("a.example").user == "me");
  CHECK(netrc.at("a.example").password == "#1");
  CHECK(netrc.at("b.example").password == "two \"words\"");
  CHECK(basic_authorization("Aladdin", "open sesame") == "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==");
}

TEST_CASE("Retry-After is seconds or a date") {
  const auto wait = [](const std::string& value) {
    return Response{.headers = {{"retry-after", value}}}.retry_after().count();
  };
  CHECK(wait("7") == 7);
  CHECK(wait("soon") == 0);
  CHECK(wait("Wed, 21 Oct 2015 07:28:00 GMT") == 0);
  CHECK(wait(format_utc(std::time(nullptr) + 1000, "%a, %d %b %Y %H:%M:%S GMT")) > 900);
}

TEST_CASE("a host is given up after one timeout, or two if it had answered") {
  Hosts hosts;
  const auto visit = [&](const char* origin) { return Hosts::Visit(hosts, origin, Cancellation::never()); };
  visit("silent").unanswered("no answer", true);
  CHECK(visit("silent").given_up() == "no answer");

  visit("busy").answered();
  visit("busy").unanswered("no answer", true);
  CHECK(visit("busy").given_up().empty());
  visit("busy").unanswered("no answer", true);
  CHECK(visit("busy").given_up() == "no answer");

  visit("restarting").unanswered("refused", false);
  CHECK(visit("restarting").given_up().empty());
}

}  // namespace
}  // namespace ww::http
