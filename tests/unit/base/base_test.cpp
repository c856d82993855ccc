#include <csignal>

#include "core/base/diagnostic.h"
#include "core/base/file_lock.h"
#include "core/base/folder.h"
#include "core/base/host.h"
#include "core/base/parallel.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "support/errors.h"

namespace ww {
namespace {

using testing::error_from;
using Ending = ProcessResult::Ending;

TEST_CASE("a URL's reserved bytes are escaped") {
  CHECK(escape_url("a b+é/", "/") == "a%20b%2B%C3%A9/");
}

TEST_CASE("digests are SHA-256, in one piece or many") {
  const std::string abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  CHECK(Digest::of("abc").hex() == abc);
  Hasher hasher;
  hasher.update("a");
  hasher.update("bc");
  CHECK(hasher.finish() == Digest::parse(abc));
  CHECK_FALSE(Digest::parse(abc.substr(1)));
  CHECK_FALSE(Digest::parse("g" + abc.substr(1)));
}

TEST_CASE("an atomic file changes nothing until it is committed") {
  const TempFolder folder;
  write_file(folder / "file", "old");
  {
    AtomicFile abandoned(folder / "file");
    abandoned.file().write("half");
  }
  CHECK(read_file(folder / "file") == "old");
  write_file_atomically(folder / "file", "new");
  CHECK(read_file(folder / "file") == "new");
  CHECK(list_folder(folder.path()) == std::vector<std::string>{"file"});
}

TEST_CASE("a full disk is a fault of the surroundings, with a cure") {
  const Error error = error_from([] { write_file("/dev/full", "x"); });
  CHECK(exit_code_for(error.fault()) == 3);
  CHECK(contains(error.hint(), "cache gc"));
}

TEST_CASE("removing a tree opens closed folders and follows no symlink") {
  const TempFolder folder;
  write_file(make_folders(folder / "kept") / "file", "x");
  fs::create_symlink(folder / "kept", make_folders(folder / "gone/closed") / "link");
  fs::permissions(folder / "gone/closed", fs::perms::none);
  remove_tree(folder / "gone");
  CHECK(list_folder(folder.path()) == std::vector<std::string>{"kept"});
  CHECK(read_file(folder / "kept/file") == "x");
}

TEST_CASE("shared locks exclude only exclusive ones, and a wait can be cancelled") {
  const TempFolder folder;
  const auto shared = FileLock::try_acquire(folder / "lock", FileLock::Mode::shared);
  CHECK(FileLock::try_acquire(folder / "lock", FileLock::Mode::shared));
  Cancellation cancel;
  cancel.request();
  CHECK(error_from([&] { FileLock::acquire(folder / "lock", FileLock::Mode::exclusive, cancel); }).fault() ==
        Fault::cancelled);
}

TEST_CASE("a process gives its streams, its status and only the environment that it was given") {
  const CapturedProcess process = capture_process(
      {.argv = {"/bin/sh", "-c", "echo $A$HOME; echo no >&2; exit 7"}, .env = Environment{{"A", "a"}}});
  CHECK(process.output == "a\n");
  CHECK(process.error_output == "no\n");
  CHECK(process.exit_code == 7);
  CHECK(run_process({.argv = {"sh", "-c", "kill -SEGV $$"}}).signal == SIGSEGV);
  CHECK(
      contains(error_from([] { run_process({.argv = {"no-such-program"}}); }).message(), "no-such-program"));
}

TEST_CASE("a process has ended when it exits, though its child holds the pipe") {
  const CapturedProcess process =
      capture_process({.argv = {"sh", "-c", "sleep 600 & echo done"}, .timeout = Seconds{60}});
  CHECK(process.succeeded());
  CHECK(process.output == "done\n");
}

TEST_CASE("a process is stopped by a timeout, by silence and by cancellation") {
  CHECK(run_process({.argv = {"sleep", "600"}, .timeout = Seconds{0.01}}).ending == Ending::timed_out);
  CHECK(run_process({.argv = {"sleep", "600"}, .idle_timeout = Seconds{0.01}}).ending == Ending::stalled);
  Cancellation cancel;
  const ProcessResult stubborn = run_process({.argv = {"sh", "-c", "trap '' TERM; echo ready; sleep 600"},
                                              .output = [&](std::string_view) { cancel.request(); },
                                              .cancel = &cancel});
  CHECK(stubborn.ending == Ending::cancelled);
  CHECK(stubborn.signal == SIGKILL);
}

TEST_CASE("parallel_for calls each index once, and rethrows") {
  std::vector<int> calls(1000);
  parallel_for(calls.size(), 4, [&](std::size_t index) { ++calls[index]; });
  CHECK(calls == std::vector<int>(1000, 1));
  const auto fail = [](std::size_t index) { throw Error(Fault::step, std::to_string(index)); };
  CHECK(error_from([&] { parallel_for(100, 4, fail); }).message() == "0");
}

TEST_CASE("the tightest cgroup limit on the way up counts") {
  const TempFolder root;
  write_file(make_folders(root / "jobs") / "cpu.max", "150000 100000\n");
  write_file(root / "jobs/memory.max", "max\n");
  write_file(make_folders(root / "jobs/7") / "cpu.max", "max 100000\n");
  write_file(root / "jobs/7/memory.max", "4096\n");
  const CgroupLimits unified = read_cgroup_limits("0::/jobs/7\n", root.path());
  CHECK(unified.cores == 1.5);
  CHECK(unified.memory == 4096);

  write_file(make_folders(root / "cpu,cpuacct") / "cpu.cfs_quota_us", "200000\n");
  write_file(root / "cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  CHECK(read_cgroup_limits("4:cpu,cpuacct:/docker/1\n", root.path()).cores == 2.0);
  CHECK_FALSE(read_cgroup_limits("0::/\n", root.path()).cores);
}

TEST_CASE("sizes and durations") {
  CHECK(parse_size("1.5K") == 1536);
  CHECK(parse_size("100 MB") == 100'000'000);
  CHECK(parse_duration("1h30m") == Seconds{5400});
  for (const char* bad : {"", "-1s", "90", "1x", "s", "1.2.3s"}) CHECK_FALSE(parse_duration(bad));
  for (const char* bad : {"", "big", "1G2", "99999999T"}) CHECK_FALSE(parse_size(bad));
  CHECK(format_size(1536) == "1.5 KiB");
  CHECK(format_duration(Seconds{185}) == "3m05s");
}

TEST_CASE("suggestions and quoting") {
  CHECK(closest_match("pyhton", {"name", "python"}) == "python");
  CHECK_FALSE(closest_match("banana", {"name", "python"}));
  CHECK(capture_process({.argv = {"sh", "-c", "printf %s " + shell_quote("it's $a \"b\"")}}).output ==
        "it's $a \"b\"");
}

TEST_CASE("a diagnostic underlines by characters, not bytes") {
  const auto source =
      std::make_shared<const SourceText>(SourceText{.name = "r.yaml", .content = "a: 1\r\né: bad\r\n"});
  CHECK(render({.where = {.source = source, .line = 2, .column = 5, .length = 3},
                .message = "no",
                .suggestion = "yes"}) ==
        "r.yaml:2:5: error: no\n    2 | é: bad\n      |    ^^^\n      = yes");
}

}  // namespace
}  // namespace ww
