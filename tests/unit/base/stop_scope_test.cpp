#include "core/base/stop_scope.h"

#include <doctest/doctest.h>

#include <thread>

#include "core/base/folder.h"
#include "core/base/ownership.h"
#include "core/base/parallel.h"
#include "support/errors.h"

namespace ww {
namespace {

TEST_CASE("long work ends at its scope's limit, on every thread") {
  const StopScope scope(Cancellation::never(), Seconds(0.02));
  const auto hash_for_ever = [](std::size_t) { digest_of_file("/dev/zero"); };
  CHECK(testing::error_from([&] { parallel_for(3, 3, hash_for_ever); }).fault() == Fault::cancelled);
}

TEST_CASE("a cancellation ends large work and waits, but not what is small or outside its scope") {
  const TempFolder folder;
  const std::string large(std::size_t{40} << 20U, 'x');
  const Digest digest = Digest::of(large);
  const FolderTurn held(folder.path());
  Cancellation cancel;
  cancel.request();
  {
    const StopScope outer(cancel);
    const StopScope inner(Cancellation::never(), Seconds::max());
    CHECK(testing::error_from([&] { Digest::of(large); }).fault() == Fault::cancelled);
    CHECK(testing::error_from([&] { write_file(folder / "large", large); }).fault() == Fault::cancelled);
    CHECK(testing::error_from([&] { const FolderTurn turn(folder.path()); }).fault() == Fault::cancelled);
    write_file(folder / "small", "text");
    CHECK(read_file(folder / "small") == "text");
  }
  write_file(folder / "large", large);
  CHECK(digest_of_file(folder / "large") == digest);
}

TEST_CASE("cleaning up gets a second after a stop, and is then left undone") {
  const TempFolder parent;
  Cancellation cancel;
  cancel.request();
  const StopScope scope(cancel);
  const fs::path early = TempFolder(parent.path()).path();
  std::this_thread::sleep_for(Seconds(1.1));
  const fs::path late = TempFolder(parent.path()).path();
  CHECK(!fs::exists(early));
  CHECK(fs::exists(late));
}

}  // namespace
}  // namespace ww
