#include <fmt/core.h>

#include "core/base/text.h"
#include "formats/archive/tar_writer.h"
#include "net/git/commit_archive.h"
#include "net/git/refs.h"
#include "net/git/remote.h"
#include "net/git/repository.h"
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

std::string packets(const std::vector<std::string>& lines) {
  std::string body;
  for (const std::string& line : lines) body += fmt::format("{:04x}{}\n", line.size() + 5, line);
  return body + "0000";
}

std::string patterns_for(const std::vector<std::string>& typed, std::vector<std::string> prefixes = {}) {
  for (const std::string& name : typed) {
    for (const char* start : {"", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"})
      prefixes.push_back(start + name);
    prefixes.push_back("refs/remotes/" + name + "/HEAD");
  }
  for (std::string& prefix : prefixes) prefix.insert(0, "ref-prefix ");
  const auto patterns = UploadRequest::parse("0014command=ls-refs\n0001" + packets(prefixes))
                            .other_ref_patterns({{"refs/heads/main", ""}, {"refs/tags/v1", ""}});
  return join({patterns.begin(), patterns.end()}, " ");
}

TEST_CASE("a listing needs a pin only for what lies outside the branches and tags") {
  CHECK(patterns_for({}, {"HEAD", "refs/heads/", "refs/tags/v"}).empty());
  CHECK(patterns_for({"main", "v1", "HEAD", "refs/heads/gone", std::string(40, 'a')}).empty());
  CHECK(patterns_for({"pull/7/head", "refs/notes/commits"}) == "refs/notes/commits refs/pull/7/head");
  CHECK(patterns_for({"main"}, {"refs/pull/"}) == "refs/pull/*");
  CHECK(patterns_for({}, {"refs/pull/", "refs/"}) == "refs/*");
  CHECK(patterns_for({}) == "refs/*");

  const Refs refs = parse_refs(
      "ref: refs/heads/a\tHEAD\n1\tHEAD\n1\trefs/heads/a\n2\trefs/pull/7/head\n"
      "3\trefs/pull/7/head^{}\n4\trefs/pull/7/header\n");
  CHECK(refs.at("HEAD") == "refs/heads/a");
  CHECK(other_refs_matching(refs, "refs/pull/7/head").size() == 2);
  CHECK(other_refs_matching(refs, "refs/*").size() == 3);
}

TEST_CASE("the wanted ids are read in both protocols, as far as a request is sound") {
  const std::string one(40, '1');
  const std::string two(40, '2');
  const std::string body = packets({"want " + one + " ofs-delta", "want " + two, "want 12", "have " + one});
  CHECK(UploadRequest::parse(body).wanted_ids == std::set{one, two});
  CHECK(UploadRequest::parse(body).ref_prefixes.empty());
  CHECK(UploadRequest::parse(body.substr(0, 80)).wanted_ids == std::set{one});
  CHECK(UploadRequest::parse("zzzz" + body).wanted_ids.empty());
}

TEST_CASE("only a definite answer makes a repository or an object absent") {
  const auto cause_of = [](const std::string& said) {
    return read_failure({{.exit_code = 128}, "", said}).cause;
  };
  const std::string status =
      "fatal: unable to access 'https://h.example/a/': The requested URL returned error: ";
  CHECK(cause_of("remote: Gone\nfatal: repository 'https://h.example/a/' not found\n") == Cause::absent);
  CHECK(cause_of("fatal: remote error: upload-pack: not our ref 1234\n") == Cause::absent);
  CHECK(cause_of("fatal: Authentication failed for 'https://h.example/a/'\n") == Cause::needs_login);
  CHECK(cause_of(status + "302\n") == Cause::redirect);
  for (const char* code : {"400", "403", "429", "500", "503"})
    CHECK(cause_of("remote: fatal: repository 'a' not found\n" + status + code) == Cause::fault);
  CHECK(cause_of("fatal: early EOF\n") == Cause::fault);
  CHECK(cause_of("") == Cause::fault);

  const Error full =
      testing::error_from([] { throw_if_disk_is_full("fatal: write error: No space left on device", "a"); });
  CHECK(full.fault() == Fault::surroundings);
  CHECK_NOTHROW(throw_if_disk_is_full("remote: No space left on device", "a"));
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
