#include "app/cli/command.h"

#include <doctest/doctest.h>

#include <cstdlib>

#include "core/base/text.h"
#include "support/errors.h"

namespace ww::cli {
namespace {

using Words = std::vector<std::string>;

Arguments parse(const std::string& line) {
  const Command command{.name = "demo run",
                        .operands = {.name = "FILE", .most = -1},
                        .options = {{.name = "--jobs", .value_name = "N", .alias = "-j"},
                                    {.name = "--arch", .value_name = "LIST"},
                                    {.name = "--limit", .value_name = "SIZE", .variable = "DEMO_LIMIT"},
                                    {.name = "--upgrade"}}};
  return parse_arguments(command, split("demo run " + line, ' ')).value();
}

TEST_CASE("operands may stand among options, and an option's last value counts") {
  const Arguments arguments = parse("a -j2 b --jobs 3 c");
  CHECK(arguments.operands == Words{"a", "b", "c"});
  CHECK(arguments.number("--jobs", 1) == 3);
  CHECK(!arguments.has("--upgrade"));
}

TEST_CASE("a list has each item once, and only known ones") {
  const Arguments arguments = parse("--arch x,y --arch=y,z");
  CHECK(arguments.items("--arch") == Words{"x", "y", "z"});
  CHECK(contains(testing::error_from([&] { arguments.items_among("--arch", {"x", "y"}); }).message(), "'z'"));
}

TEST_CASE("a flag takes values only after an equals sign") {
  CHECK(parse("--upgrade a").flag_values("--upgrade").empty());
  CHECK(parse("--upgrade=a,b --upgrade=c").flag_values("--upgrade") == Words{"a", "b", "c"});
}

TEST_CASE("a variable stands in for an absent option") {
  ::setenv("DEMO_LIMIT", "2K", 1);
  CHECK(parse("a").size("--limit") == 2048);
  CHECK(parse("--limit 1K").size("--limit") == 1024);
  ::unsetenv("DEMO_LIMIT");
}

TEST_CASE("a bad value or a misspelt option is a fault of the input") {
  for (const char* line : {"-j 0", "-j many", "-j 9"})
    CHECK(testing::error_from([&] { parse(line).number("--jobs", 1, 8); }).fault() == Fault::input);
  CHECK(contains(testing::error_from([] { parse("--upgrde"); }).hint(), "--upgrade"));
}

}  // namespace
}  // namespace ww::cli
