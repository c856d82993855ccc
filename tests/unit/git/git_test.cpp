#include "archive/tar_writer.h"
#include "git/commit_archive.h"
#include "git/repository.h"
#include "support/errors.h"

namespace ww::git {
namespace {

TEST_CASE("submodule URLs are relative to their parent's") {
  CHECK(submodule_url("https://h.example/team/a.git", "../b.git") == "https://h.example/team/b.git");
  CHECK(submodule_url("https://h.example/team/a/", "../../other/b") == "https://h.example/other/b");
  CHECK(submodule_url("git@h.example:a.git", "../b.git") == "git@h.example:b.git");
  CHECK(submodule_url("/srv/a", "./b") == "/srv/a/b");
  CHECK(submodule_url("/srv/a", "https://h.example/b") == "https://h.example/b");
  CHECK(repository_name("git@h.example:a.git") == "a");
  CHECK(repository_name("/srv/a/.git") == "a");
}

// Locks hold such digests, so a change here breaks every lock with a git source.
TEST_CASE("the bytes of a snapshot never change") {
  Hasher hasher;
  archive::TarWriter tar([&](std::string_view data) { hasher.update(data); });
  tar.add_folder("source");
  tar.begin_file("source/" + std::string(120, 'n'), 3, true);
  tar.write("abc");
  tar.add_symlink("source/link", std::string(120, 'n'));
  tar.finish();
  CHECK(hasher.finish().hex() == "e2e96eb9428184ce93a0e1ba51e683abbaca98f603f0b1c96c9831fa108cd995");
}

}  // namespace
}  // namespace ww::git
