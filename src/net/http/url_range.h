// A set of URLs on one origin, such as those that a mirror file names.
#pragma once

#include <compare>
#include <optional>
#include <string>

#include "net/http/url.h"

namespace ww::http {

struct UrlRange {
  std::string origin;  // as Url::origin() gives it
  std::string path;    // a shell pattern in which `*` stops at a slash; empty for the whole origin
  bool includes_subpaths = true;

  // The URL and all below it. Its last name is whole, so "/pub" has neither "/public" nor "/pub-old". Only a
  // name that breaks off, as "/demo-" does, may go on. Nothing unless it is an http or https URL.
  static std::optional<UrlRange> below(const std::string& url);
  // The URLs that a mirror's pattern with {sha256} and {filename} can give.
  static std::optional<UrlRange> of_pattern(const std::string& pattern);

  // Whatever its query. A path that a server may read as having ".." in it is only in a whole origin.
  bool covers(const Url& url) const;

  std::strong_ordering operator<=>(const UrlRange&) const = default;
};

}  // namespace ww::http
