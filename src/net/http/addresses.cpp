#include "net/http/addresses.h"

#include <arpa/inet.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <future>
#include <thread>

#include "core/base/text.h"

namespace ww::http {
namespace {

bool is_public_v4(const void* bytes) {
  constexpr std::array<std::pair<std::uint32_t, unsigned>, 11> reserved{{
      {0x00000000, 8},   // this host
      {0x0a000000, 8},   // private
      {0x64400000, 10},  // carriers' and clouds' own
      {0x7f000000, 8},   // loopback
      {0xa83f8110, 32},  // Azure's host agent
      {0xa9fe0000, 16},  // link-local, with most clouds' metadata
      {0xac100000, 12},  // private
      {0xc0000000, 24},  // protocol assignments
      {0xc0a80000, 16},  // private
      {0xc6120000, 15},  // benchmarks
      {0xe0000000, 3},   // multicast and beyond
  }};
  std::uint32_t address = 0;
  std::memcpy(&address, bytes, sizeof address);
  return std::ranges::none_of(reserved, [&](const auto& range) {
    return ((ntohl(address) ^ range.first) >> (32 - range.second)) == 0;
  });
}

bool is_public_v6(const in6_addr& address) {
  using namespace std::literals;
  const std::string_view bytes(reinterpret_cast<const char*>(&address), sizeof address);
  // These lead to an IPv4 address: mapped, NAT64, 6to4, and Teredo, which hides it.
  if (bytes.starts_with("\0\0\0\0\0\0\0\0\0\0\xff\xff"sv) ||
      bytes.starts_with("\0\x64\xff\x9b\0\0\0\0\0\0\0\0"sv))
    return is_public_v4(&bytes[12]);
  if (bytes.starts_with("\x20\x02"sv)) return is_public_v4(&bytes[2]);
  return !bytes.starts_with("\x20\x01\0\0"sv) && (static_cast<unsigned char>(bytes[0]) & 0xe0U) == 0x20;
}

std::string address_text(const sockaddr& address) {
  const bool is_v6 = address.sa_family == AF_INET6;
  std::array<char, NI_MAXHOST> text{};
  ::getnameinfo(&address, is_v6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in), text.data(), text.size(),
                nullptr, 0, NI_NUMERICHOST);
  return is_v6 ? '[' + std::string(text.data()) + ']' : text.data();
}

Lookup resolve(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (::getaddrinfo(host.c_str(), nullptr, &hints, &first) != 0) return {};
  Lookup lookup{.all_public = true};
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    lookup.addresses.push_back(address_text(*each->ai_addr));
    lookup.all_public = lookup.all_public && is_public(*each->ai_addr);
  }
  ::freeaddrinfo(first);
  return lookup;
}

std::set<std::string> proxy_settings(const Environment& variables) {
  std::set<std::string> settings;
  for (const char* name : {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}) {
    if (variables.contains(name) && !variables.at(name).empty()) settings.insert(variables.at(name));
  }
  return settings;
}

// A setting may have any scheme or none. The default ports are libcurl's.
std::optional<Url> proxy_url(const std::string& setting) {
  const auto parts = split_once(setting, "://");
  std::string place(parts ? parts->second : std::string_view(setting));
  place = place.substr(0, place.find('/'));
  place.erase(0, place.rfind('@') + 1);
  if (place.find(':', place.rfind(']') + 1) == std::string::npos)
    place += to_lower(setting).starts_with("https:") ? ":443" : ":1080";
  return Url::parse("http://" + place);
}

}  // namespace

bool is_public(const sockaddr& address) {
  if (address.sa_family == AF_INET)
    return is_public_v4(&reinterpret_cast<const sockaddr_in&>(address).sin_addr);
  return address.sa_family == AF_INET6 &&
         is_public_v6(reinterpret_cast<const sockaddr_in6&>(address).sin6_addr);
}

Lookup look_up(const Url& url, const Cancellation& cancel) {
  // On a thread that can be left behind, since nothing interrupts the resolver.
  std::packaged_task task(resolve);
  std::future<Lookup> lookup = task.get_future();
  std::thread(std::move(task), url.host.starts_with('[') ? url.host.substr(1, url.host.size() - 2) : url.host)
      .detach();
  while (lookup.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout) cancel.check();
  return lookup.get();
}

const char* Lookup::refusal() const {
  return addresses.empty() ? "its name cannot be resolved here, and no mirror file names it"
                           : not_public_reason;
}

std::set<std::string> proxy_endpoints(const Environment& variables, const Cancellation& cancel) {
  std::set<std::string> endpoints;
  for (const std::string& setting : proxy_settings(variables)) {
    const std::optional<Url> url = proxy_url(setting);
    if (!url) continue;
    for (const std::string& address : look_up(*url, cancel).addresses)
      endpoints.insert(address + ':' + url->port);
  }
  return endpoints;
}

bool names_a_proxy(const Environment& variables) {
  return !proxy_settings(variables).empty();
}

bool may_connect(const sockaddr& peer, const std::set<std::string>& proxies) {
  if (peer.sa_family != AF_INET && peer.sa_family != AF_INET6) return false;
  // The port lies at the same place in an IPv6 address.
  const unsigned port = ntohs(reinterpret_cast<const sockaddr_in&>(peer).sin_port);
  return is_public(peer) || proxies.contains(address_text(peer) + ':' + std::to_string(port));
}

}  // namespace ww::http
