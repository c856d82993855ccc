#include "model/lock/update.h"

#include <doctest/doctest.h>

#include "core/base/host.h"

namespace ww::lock {
namespace {

const Key host_requirements{.kind = Kind::requirements, .architecture = host_architecture()};
const Key listed_download{Kind::download, "https://example.org/a"};

TEST_CASE("a record's label says nothing of its platform") {
  const Lock saved{
      {{{.kind = Kind::requirements, .record = "s390x", .architecture = host_architecture()}, {}},
       {{.kind = Kind::source, .owner = "s390x"}, {}}}};
  CHECK(of_other_platforms(saved, {}) == Lock{});
}

TEST_CASE("a run keeps all that may belong to the wheels of another architecture") {
  const Key foreign{.kind = Kind::requirements, .architecture = "s390x"};
  const Lock others{{{foreign, {}},
                     {{.kind = Kind::source, .owner = "mainframe"}, {}},
                     {{Kind::step, "mainframe/get"}, {.downloads = {listed_download}}},
                     {listed_download, {}}}};
  Lock saved = others;
  saved.entries[host_requirements] = {};
  CHECK(of_other_platforms(saved, {}) == others);
  CHECK(of_other_platforms(saved, {{{foreign, {}}}}) == Lock{});
}

TEST_CASE("the compilers of another kind of host stay, and keep nothing else") {
  const Lock compilers{{{{.kind = Kind::image, .architecture = "s390x", .purpose = "toolchain"}, {}}}};
  const Lock used{{{{.kind = Kind::requirements, .architecture = "s390x"}, {}}}};
  Lock saved = compilers;
  saved.entries[{Kind::step, "gone"}] = {};
  CHECK(of_other_platforms(saved, used) == compilers);
}

}  // namespace
}  // namespace ww::lock
