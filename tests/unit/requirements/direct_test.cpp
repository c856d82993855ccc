#include "steps/requirements/direct.h"

#include <doctest/doctest.h>

namespace ww::requirements {
namespace {

DirectRequirement parsed(const std::string& text) {
  return DirectRequirement::parse(text, "/recipes").value();
}

fs::path path_of(const std::string& text) {
  return std::get<recipe::PathSource>(parsed(text).source.origin).path;
}

TEST_CASE("a requirement with a slash names a place") {
  CHECK(path_of("./tool") == "/recipes/tool");
  CHECK(path_of("../tool/[fast]") == "/tool");
  CHECK(path_of("httpx/") == "/recipes/httpx");
  CHECK(path_of("tool @ file:///a%2Bb") == "/a+b");
  CHECK(parsed("wheels/tool-1-py3-none-any.whl").is_wheel);
  CHECK(parsed("$SOURCE/tool").in_source == "tool");
  for (const char* text : {"httpx", "tool[fast]>=1", "tool; platform_version == 'a/b'"})
    CHECK(!DirectRequirement::parse(text, "/recipes"));
}

TEST_CASE("a URL gives its file's name, and #egg the project and its extras") {
  const DirectRequirement wheel = parsed("https://example.org/tool-1%2Bcpu-py3-none-any.whl");
  CHECK(std::get<recipe::Download>(wheel.source.origin).file_name == "tool-1+cpu-py3-none-any.whl");
  CHECK(!wheel.is_named);
  const DirectRequirement egg = parsed("git+https://example.org/repo#egg=My_Tool[fast]&subdirectory=sub");
  CHECK(!egg.is_named);
  CHECK(egg.label == "my-tool");
  CHECK(egg.extras == "[fast]");
  CHECK(egg.source.subdir == "sub");
}

TEST_CASE("only the whole SHA-256 of a download can be checked") {
  const std::string sha256 = "#sha256=" + Digest{}.hex();
  CHECK(!parsed("https://example.org/a.whl" + sha256).has_unchecked_hash);
  CHECK(!parsed("https://example.org/a.whl").has_unchecked_hash);
  CHECK(parsed("https://example.org/a.whl#sha256=00").has_unchecked_hash);
  CHECK(parsed("https://example.org/a.whl#sha512=00").has_unchecked_hash);
  CHECK(parsed("file:///a.whl" + sha256).has_unchecked_hash);
}

}  // namespace
}  // namespace ww::requirements
