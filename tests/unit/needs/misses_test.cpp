#include "exec/needs/misses.h"

#include <doctest/doctest.h>

namespace ww::needs {

using Kind = Miss::Kind;

TEST_CASE("each tool's complaint names what is missing") {
  const std::vector<std::pair<std::string, Miss>> complaints{
      {"a.c:1:10: fatal error: pcap/pcap.h: No such file or directory", {Kind::header, "pcap/pcap.h"}},
      {"a.c:1:10: fatal error: 'tag.h' file not found", {Kind::header, "tag.h"}},
      {"ld: cannot find -lmemcached: No such file or directory", {Kind::library, "memcached"}},
      {"No package 'gtk+-3.0' found", {Kind::module, "gtk+-3.0"}},
      {"Package 'xproto', required by 'x11', not found", {Kind::module, "xproto"}},
      {"meson.build:9:1: ERROR: Dependency \"geos\" not found, tried pkgconfig", {Kind::module, "geos"}},
      {"Command 'pkg-config --exists mariadb' returned non-zero exit status 1.", {Kind::module, "mariadb"}},
      {"Command '['pkg-config', '--libs', 'fuse3']' returned non-zero exit status 1.",
       {Kind::module, "fuse3"}},
      {"Could not find a package configuration file provided by \"Arrow\" with",
       {Kind::cmake_package, "Arrow"}},
      {"sh: line 1: re2c: command not found", {Kind::command, "re2c"}},
      {"FileNotFoundError: [Errno 2] No such file or directory: 'nasm'", {Kind::command, "nasm"}}};
  for (const auto& complaint : complaints) {
    CAPTURE(complaint.first);
    CHECK(miss_in(complaint.first) == complaint.second);
  }
  CHECK(!miss_in("FileNotFoundError: [Errno 2] No such file or directory: 'README.md'"));
  CHECK(!miss_in("gcc -c not-found.c -lm"));
}

TEST_CASE("a package is proposed by the parts of the name, and judged by its files") {
  using Names = std::vector<std::string>;
  CHECK(Miss{Kind::header, "libmemcached/memcached.h"}.name_parts() == Names{"memcached"});
  CHECK(Miss{Kind::header, "SDL2/SDL_mixer.h"}.name_parts() == Names{"sdl", "sdl_mixer"});
  CHECK(Miss{Kind::module, "gtk+-3.0"}.name_parts() == Names{"gtk"});
  CHECK(Miss{Kind::command, "xmlsec1-config"}.name_parts() == Names{"xmlsec"});

  CHECK(Miss{Kind::header, "tag.h"}.is_met_by("include/taglib/tag.h"));
  CHECK(!Miss{Kind::header, "tag.h"}.is_met_by("include/id3v2tag.h"));
  CHECK(!Miss{Kind::library, "z"}.is_met_by("lib/libz.so.1"));
  CHECK(Miss{Kind::cmake_package, "Fmt"}.is_met_by("lib/cmake/fmt/fmt-config.cmake"));
}

}  // namespace ww::needs
