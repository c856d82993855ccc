// Numeric hosts only, so nothing here asks a name server or opens a connection.
#include "http/addresses.h"

#include <doctest/doctest.h>

namespace {

bool is_public_host(const std::string& host) {
  const ww::http::Lookup found =
      ww::http::look_up(ww::http::Url::parse("http://" + host + "/").value(), ww::Cancellation::never());
  REQUIRE_FALSE(found.addresses.empty());
  return found.all_public;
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
