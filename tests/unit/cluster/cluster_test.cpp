#include <doctest/doctest.h>

#include <random>

#include "core/base/text.h"
#include "exec/cluster/protocol.h"
#include "exec/cluster/slurm.h"

namespace ww::cluster {
namespace {

TEST_CASE("a job arrives as it was sent, on one line") {
  const Job sent{.step = "demo/a",
                 .spec = {.mounts = {{.input = "source", .target = "/build/src", .writable = true}},
                          .recipe_env = {{"NAME", "caf\xe9 %n"}},
                          .script = "one\ntwo\n",
                          .timeout = Seconds(1.5)},
                 .inputs = {{"source", Digest::of("tree")}},
                 .cpus = 3};
  const std::string line = format_job(sent);
  CHECK(line.find('\n') == line.size() - 1);
  const Job job = parse_job(line);
  CHECK(job.spec.recipe_env == sent.spec.recipe_env);
  CHECK(job.spec.timeout == sent.spec.timeout);
  CHECK(!job.spec.idle_timeout);
  CHECK(job.inputs == sent.inputs);
  CHECK(format_job(job) == line);
  CHECK_THROWS_AS(parse_job("wheelworks nonsense"), Error);
}

TEST_CASE("a result comes back with its findings, its warnings and its guard") {
  const engine::Result sent{
      .failure = engine::Failure{.topic = Topic::policy, .guard = "cross", .guard_line = "no"},
      .warnings = {{"kind", "subject", "text"}},
      .findings = {{"package", "libyaml-devel"}}};
  engine::Result result;
  reply_reader([&](Reply reply) { result = std::get<engine::Result>(reply); }, {})(format_reply(sent));
  const engine::Failure failure = result.failure.value_or(engine::Failure{});
  CHECK((failure.topic == Topic::policy && failure.guard == "cross" && failure.guard_line == "no"));
  CHECK(result.warnings.at(0).subject == "subject");
  CHECK(result.findings.at(0).subject == "libyaml-devel");
}

TEST_CASE("only a limit on the job itself means that it never starts") {
  for (const char* reason : {"PartitionTimeLimit", "PartitionConfig", "QOSMaxWallDurationPerJobLimit",
                             "AssocMaxMemPerJob", "QOSMaxCpuPerNode", "DependencyNeverSatisfied"})
    CHECK_MESSAGE(never_starts(reason), reason);
  for (const char* reason : {"Resources", "Priority", "None", "PartitionDown", "JobHeldAdmin", "Dependency",
                             "QOSMaxJobsPerUserLimit", "AssocGrpCpuLimit", "AssocMaxJobsLimit",
                             "ReqNodeNotAvail, UnavailableNodes:n1"})
    CHECK_MESSAGE(!never_starts(reason), reason);
}

TEST_CASE("any log survives being cut anywhere, among other output") {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    std::string bytes;
    while (random() % 100 != 0) bytes += std::string_view("%pn\n\r\xff\0", 7)[random() % 7];
    const std::string unfinished = format_reply(engine::Result{});
    const std::string stream =
        "from a prolog\n" + format_reply(LogPiece{bytes}) + unfinished.substr(0, unfinished.size() - 1);

    std::vector<Reply> replies;
    std::string other;
    const ByteSink reader = reply_reader([&](Reply reply) { replies.push_back(std::move(reply)); },
                                         [&](std::string_view line) { other += line; });
    for (std::size_t at = 0, size = 0; at < stream.size(); at += size) {
      size = 1 + (random() % 9);
      reader(stream.substr(at, size));
    }
    REQUIRE(replies.size() == 1);
    CHECK(std::get<LogPiece>(replies[0]).bytes == bytes);
    CHECK(other == "from a prolog\n");
  }
}

TEST_CASE("an architecture's own settings come first, and limits are rounded up") {
  const SlurmSettings settings{.partition = {{{"", "any"}, {"aarch64", "arm"}}},
                               .account = {{{"x86_64", "pc"}}}};
  const std::string command =
      join(srun_command(settings,
                        {.architecture = "aarch64", .memory = (1U << 20U) + 1, .time_limit = Seconds(61)}),
           " ");
  CHECK(command.ends_with(" --mem=2M --time=2 --partition=arm"));
  CHECK(join(srun_command(settings, {.architecture = "x86_64"}), " ")
            .ends_with(" --partition=any --account=pc"));
}

TEST_CASE("the reason for a cancellation outranks the cancellation") {
  const std::string cancelled = "slurmstepd: error: *** STEP 7.0 ON n1 CANCELLED AT 2026-01-01T00:00:00";
  CHECK(job_loss_in(cancelled + " ***") == JobLoss::cancelled);
  CHECK(job_loss_in(cancelled + " DUE TO TIME LIMIT ***") == JobLoss::time_limit);
  CHECK(job_loss_in(cancelled + " DUE TO PREEMPTION ***") == JobLoss::preempted);
  CHECK(job_loss_in("srun: error: n1: task 0: Out Of Memory") == JobLoss::out_of_memory);
  CHECK(job_loss_in("srun: error: n1: task 0: Killed") == JobLoss::unknown);
  CHECK(failed_node_in("srun: error: Node failure on n12\nsrun: Force Terminated") == "n12");
  CHECK(failed_node_in("srun: error: Task launch for StepId=2.0 failed on node n3: Connection refused") ==
        "n3");
}

}  // namespace
}  // namespace ww::cluster
