// An image's ld.so.conf, with its includes.
#include "formats/elf/loader_config.h"

#include <doctest/doctest.h>

#include <map>

#include "core/base/text.h"

TEST_CASE("ld.so.conf's includes are read in their place, and a loop ends") {
  const std::map<std::string, std::string> files{
      {"/etc/ld.so.conf", "/first # note\ninclude conf.d/*.conf\n/last\n"},
      {"/etc/conf.d/a.conf", "/inner\ninclude /etc/conf.d/a.conf\n"},
      {"/etc/conf.d/b.old", "/never\n"}};
  const auto read = [&](const std::string& path) { return std::optional(files.at(path)); };
  const auto list = [](const std::string&) { return std::vector<std::string>{"a.conf", "b.old"}; };
  CHECK(ww::join(ww::elf::configured_library_folders({read, list}), " ") == "/first /inner /last");
}
