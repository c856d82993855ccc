#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "steps/image/conda/bytecode.h"
#include "steps/image/conda/install.h"
#include "steps/image/conda/package.h"
#include "steps/image/definition.h"
#include "steps/image/oci/manifest.h"
#include "steps/image/oci/registry_login.h"
#include "support/errors.h"

namespace ww::image {
namespace {

using namespace std::string_literals;

Origin origin_of(const std::string& text) {
  const std::optional<Origin> origin = Origin::parse(text, "/recipes");
  REQUIRE(origin);
  return origin.value_or(Origin());
}

std::string url_of(const std::string& text) {
  const Origin origin = origin_of(text);
  return fmt::format("{} {} {}", origin.address, origin.repository, origin.tag);
}

TEST_CASE("references are read as docker reads them") {
  const std::string digest = "sha256:" + std::string(64, 'a');
  CHECK(url_of("registry.example.org/team/base:2.1") == "https://registry.example.org team/base 2.1");
  CHECK(url_of("registry.example.org/base:2.1@" + digest) == "https://registry.example.org base " + digest);
  CHECK(url_of("builder:5000/base") == "https://builder:5000 base latest");
  CHECK(url_of("http://builder:5000/base") == "http://builder:5000 base latest");
  CHECK(url_of("127.0.0.1:5000/a/b") == "http://127.0.0.1:5000 a/b latest");
  CHECK(url_of("https://localhost:5000/a") == "https://localhost:5000 a latest");
  CHECK(origin_of("debian:12").repository == "library/debian");
  CHECK(origin_of("team/base").address == origin_of("docker.io/team/base").address);
  for (const char* text :
       {"manylinux2041", "Team/Base:1", "a/b@sha256:12", "a/b:", "docker-daemon:--help", "a/../b"}) {
    CHECK_FALSE(Origin::parse(text, "/"));
  }
}

TEST_CASE("archives and local images are told from references") {
  CHECK(origin_of("images/base.tar.zst").path == "/recipes/images/base.tar.zst");
  CHECK(origin_of("oci-archive:../base").path == "/base");
  CHECK(origin_of("docker-daemon:team/base:1").kind == Origin::Kind::docker);
  CHECK(origin_of("containers-storage:base").reference == "base");
  CHECK(origin_of("images/my base.tar.gz").short_name() == "my-base");
  CHECK(origin_of("registry.example.org/team/base:2.1").short_name() == "base-2.1");
}

TEST_CASE("every built-in image loads, and an assembled one is pinned in full for x86-64") {
  REQUIRE(built_in_names().size() >= 6);
  for (const std::string& name : built_in_names()) {
    const Definition definition = built_in(name).value_or(Definition());
    CHECK(contains(definition.policy, "linux_"));
    if (definition.origin || definition.architecture != "x86_64") continue;
    Presets presets(definition);
    for (const Part& part : definition.parts()) {
      const lock::Entry entry = presets.find(part.asked()).value_or(lock::Entry{});
      REQUIRE_MESSAGE(!entry.files.empty(), name, " ", part.name);
      CHECK(std::ranges::none_of(entry.files,
                                 [&](const lock::PinnedFile& file) { return part.does_without(file.name); }));
    }
  }
}

TEST_CASE("a package spec cannot be an option, a channel, a file or a URL") {
  for (const char* spec : {"cmake", "cmake>=3.28,<4", "python_abi=3.14=*_cp314t", "_openmp_mutex"})
    CHECK(is_package_spec(spec));
  for (const char* spec : {"", "--file=x", "other::cmake", "https://example.org/a", "./a", "a-1-0.conda"})
    CHECK_FALSE(is_package_spec(spec));
}

TEST_CASE("a package's file name gives its name, version and build") {
  const PackageName name = PackageName::of_file("linux-64/libgcc-ng-7.5.0-h2828fa1_20.tar.bz2");
  CHECK(fmt::format("{} {} {}", name.name, name.version, name.build) == "libgcc-ng 7.5.0 h2828fa1_20");
  CHECK(testing::error_from([] { PackageName::of_file("linux-64/odd.conda"); }).fault() == Fault::input);
}

TEST_CASE("relocating a program keeps every offset") {
  CHECK(relocate_binary("x/holder/a:/holder/b\0next\0/holder"s, "/holder", "/opt") ==
        "x/opt/a:/opt/b\0\0\0\0\0\0\0next\0/opt\0\0\0"s);
  CHECK(testing::error_from([] { relocate_binary("/a", "/a", "/longer"); }).fault() == Fault::step);
}

TEST_CASE("bytecode is given the checkout's time only if it fits its source") {
  const std::string bytecode = "MAGI\0\0\0\0TIME\5\0\0\0code"s;
  CHECK(with_fixed_time(bytecode, 6) == bytecode);
  CHECK(with_fixed_time(bytecode, 5) == "MAGI\0\0\0\0\x80\xf7\xcf\x12\5\0\0\0code"s);
  CHECK(source_of("lib/a/__pycache__/b.cpython-312.pyc") == "lib/a/b.py");
}

TEST_CASE("links among a path's parents are followed inside the tree") {
  store::Tree tree;
  tree.add("usr/lib", store::TreeEntry::folder());
  tree.add("lib", store::TreeEntry::symlink("/usr/lib"));
  tree.add("up", store::TreeEntry::symlink("../../.."));
  CHECK(real_place(tree, "lib/new/a.so") == "usr/lib/new/a.so");
  CHECK(real_place(tree, "up/etc/passwd") == "etc/passwd");
  CHECK(real_place(tree, "lib") == "lib");
}

std::string index_entry(char digit, const std::string& platform) {
  return fmt::format(R"({{"digest": "sha256:{}", "platform": {{{}}}}})", std::string(64, digit), platform);
}

char chosen_from(const std::vector<std::string>& entries, const PlatformChoice& platform) {
  const auto read = [](const Digest& digest) {
    return fmt::format(R"({{"config": {{"digest": "sha256:{}"}}, "layers": []}})", digest.hex());
  };
  return choose_manifest(R"({"manifests": [)" + join(entries, ",") + "]}", platform, read).config.hex()[0];
}

TEST_CASE("an index gives the baseline image of the architecture") {
  const std::string attestation = index_entry('1', R"("os": "unknown", "architecture": "unknown")");
  const std::string arm = index_entry('2', R"("os": "linux", "architecture": "arm64", "variant": "v8")");
  const std::vector<std::string> all{
      attestation, arm, index_entry('3', R"("os": "windows", "architecture": "amd64")"),
      index_entry('4', R"("os": "linux", "architecture": "amd64", "variant": "v3")"),
      index_entry('5', R"("os": "linux", "architecture": "amd64")")};
  CHECK(chosen_from(all, {.architecture = "x86_64"}) == '5');
  CHECK(chosen_from(all, {.architecture = "aarch64"}) == '2');
  CHECK(chosen_from({attestation, arm}, {.architecture = "x86_64", .or_any = true}) == '2');
  CHECK(contains(testing::error_from([&] { chosen_from({arm}, {.architecture = "x86_64"}); }).message(),
                 "only for: aarch64"));
  CHECK(contains(testing::error_from([] { choose_manifest("[]", {}, {}); }).message(), "malformed"));
}

TEST_CASE("a challenge's quoted values may hold commas") {
  const Challenge challenge = Challenge::parse(
      R"(Bearer realm="https://a.example.org/t",Service=hub,scope="repository:a:pull,push")");
  CHECK(challenge.scheme == "bearer");
  CHECK(challenge.parameters.at("service") == "hub");
  CHECK(challenge.parameters.at("scope") == "repository:a:pull,push");
}

}  // namespace
}  // namespace ww::image
