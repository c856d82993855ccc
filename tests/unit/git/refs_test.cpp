// What git prints: listings of refs, and complaints.
#include "net/git/refs.h"

#include "net/git/remote.h"
#include "support/errors.h"

namespace ww::git {
namespace {

TEST_CASE("a listing names HEAD by its branch, and other refs by their ids") {
  const std::string id(40, 'a');
  const Refs refs =
      parse_refs("ref: refs/heads/main\tHEAD\n" + id + "\tHEAD\nref: refs/heads/main\trefs/remotes/o/HEAD\n" +
                 id + "\trefs/remotes/o/HEAD\nwarning\n");
  CHECK(refs == Refs{{"HEAD", "refs/heads/main"}, {"refs/remotes/o/HEAD", id}});
  CHECK(other_refs_matching(refs, "refs/o") == Refs{{"refs/remotes/o/HEAD", id}});
}

TEST_CASE("a disk that git finds full is reported as any full disk is") {
  const Error error = testing::error_from(
      [] { throw_if_disk_is_full("fatal: write error: No space left on device", "repository"); });
  CHECK(error.topic == Topic::disk);
  CHECK_NOTHROW(throw_if_disk_is_full("remote: No space left on device", "repository"));
}

}  // namespace
}  // namespace ww::git
