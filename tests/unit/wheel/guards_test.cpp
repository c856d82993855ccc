#include <doctest/doctest.h>

#include "formats/wheel/checks.h"
#include "formats/wheel/lfs.h"
#include "formats/wheel/nightly.h"
#include "formats/wheel/target.h"

using namespace ww;
using namespace ww::wheel;

TEST_CASE("a requirement follows a nightly wherever it admitted the version before") {
  const auto followed = [](const std::string& requirement, const std::string& version) {
    return follow_nightlies(requirement, "20300102", {{"my-lib", version}});
  };
  CHECK(followed("My_Lib[fast]==1.0; extra == 'all'", "1.0") ==
        "My_Lib[fast]==1.0.dev20300102; extra == 'all'");
  CHECK(followed("my-lib (>=1.0, <2) ; os_name=='posix'", "1.0") ==
        "my-lib (>=1.0.dev20300102,<2) ; os_name=='posix'");
  CHECK(followed("my-lib~=1.2", "1.2.0") == "my-lib~=1.2.dev20300102");
  CHECK(followed("my-lib>1.0rc1", "1.0") == "my-lib>=1.0.dev20300102");
  CHECK(followed("my-lib==1.1.dev3+gabc", "1.1.dev3+gabc") == "my-lib==1.1.dev20300102");
  CHECK(followed("my-lib==1.1", "1.1+cpu") == "my-lib==1.1.dev20300102");
  for (const char* same : {"my-lib", "my-lib==0.9", "my-lib>=0.9", "my-lib==1.*", "other==1.0",
                           "my-lib @ https://host.example/a?v==1.0", "my-lib; extra == '1.0'"})
    CHECK(followed(same, "1.0") == same);

  // Only the sibling's build knows its version.
  CHECK(followed("my-lib>=1.0", "") == "my-lib>=1.0.dev20300102");
  CHECK(followed("my-lib==1.0", "") == "my-lib>=1.0.dev20300102,<=1.0");
}

TEST_CASE("a Git LFS pointer is told from a text that only shows one") {
  const std::string pointer =
      "version https://git-lfs.github.com/spec/v1\noid sha256:" + std::string(64, 'a') + "\nsize 12\n";
  CHECK(is_lfs_pointer(pointer));
  CHECK_FALSE(is_lfs_pointer("A pointer looks like this:\n" + pointer));
  CHECK_FALSE(is_lfs_pointer(pointer + "is what a pointer looks like."));
}

TEST_CASE("a version that says it is unknown is noticed") {
  for (const char* version : {"0+unknown", "0.0.0+UNKNOWN", "1.2+g.unknown", "unknown"})
    CHECK(is_unknown_version(version));
  CHECK_FALSE(is_unknown_version("1.0+g1234abc"));
}

TEST_CASE("a library for another machine is an error if the build made it") {
  const auto binary = [](const std::string& member, const char* architecture) {
    return Binary{.member = member,
                  .elf = {.architecture = elf::find_architecture(architecture)},
                  .digest = Digest::of(member)};
  };
  const auto severity = [&](const char* architecture, const std::optional<std::set<Digest>>& source_files,
                            const std::string& member = "attach.so") {
    std::vector<Binary> binaries{binary("m.so", "aarch64"), binary(member, architecture)};
    return set_aside_foreign(binaries, "aarch64", Libc::glibc, source_files).at(0).severity;
  };
  CHECK(severity("x86_64", std::set<Digest>{}) == Severity::error);
  CHECK(severity("x86_64", std::set{Digest::of("attach.so")}) == Severity::warning);
  CHECK(severity("x86_64", std::nullopt) == Severity::warning);
  CHECK(severity("a device's", std::set<Digest>{}, "firmware") == Severity::warning);
}

TEST_CASE("the source's program or module for another machine needs a counterpart") {
  const auto severity = [](const std::string& foreign, const std::string& native) {
    const auto binary = [](const std::string& member, const char* architecture) {
      return Binary{.member = member,
                    .elf = {.architecture = elf::find_architecture(architecture),
                            .is_program = !member.ends_with(".so")}};
    };
    std::vector<Binary> binaries{binary(foreign, "x86_64"), binary(native, "aarch64")};
    return set_aside_foreign(binaries, "aarch64", Libc::glibc, std::set{Digest()}).at(0).severity;
  };
  CHECK(severity("bin/amd64/tool", "bin/arm64/tool") == Severity::warning);
  CHECK(severity("bin/amd64/tool", "m.abi3.so") == Severity::error);
  CHECK(severity("m.cpython-312-x86_64-linux-gnu.so", "m.abi3.so") == Severity::warning);
  CHECK(severity("m.cpython-312-x86_64-linux-gnu.so", "n.abi3.so") == Severity::error);
}
