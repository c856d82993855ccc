// `wheelworks doctor`: tries what a build needs of this host, and says how to mend what fails.
#include <fmt/core.h>

#include "app/cli/options.h"
#include "app/cli/request.h"
#include "core/base/error.h"
#include "core/base/host.h"
#include "core/base/signals.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "exec/sandbox/select.h"

namespace ww::cli {
namespace {

// An image with a few Pythons, and room to build.
constexpr std::uint64_t enough_space = std::uint64_t{3} << 30U;

void report(std::string_view verdict, std::string_view subject, std::string_view finding,
            std::string_view cure = {}) {
  const std::string indent = '\n' + std::string(18, ' ');
  print(fmt::format("{:<6}{:<12}{}\n", verdict, subject, replace_all(finding, "\n", indent)));
  if (!cure.empty()) print(fmt::format("{}cure: {}\n", indent.substr(1), cure));
}

void check_space(const fs::path& cache) {
  const std::uint64_t free = fs::space(cache).available;
  const std::string finding = fmt::format("{}, {} free", cache.native(), format_size(free));
  if (free >= enough_space) {
    report("ok", "cache", finding);
  } else {
    report("no", "cache", finding,
           "an image takes about 2 GiB; run `wheelworks cache gc`, or move it with --cache-dir");
  }
}

void check_program(const std::string& name, std::string_view consequence) {
  if (const std::optional<fs::path> path = find_program(name)) {
    report("ok", name, path->native());
  } else {
    report("no", name, fmt::format("not on PATH; {}", consequence));
  }
}

// Reports on the trial, and returns whether it passed.
bool attempt(std::string_view subject, std::string_view success, const std::function<void()>& trial) {
  try {
    trial();
  } catch (const Error& error) {
    if (error.fault() == Fault::cancelled) throw;
    report("no", subject, error.message(), error.hint());
    return false;
  }
  report("ok", subject, success);
  return true;
}

// Returns the executor that a build would use.
std::unique_ptr<sandbox::Executor> check_engines(const Arguments& arguments, const store::Store& store) {
  const std::string chosen = engine_choice(arguments).name;
  std::unique_ptr<sandbox::Executor> first;
  for (const std::string& name : sandbox::engine_names()) {
    if (chosen != "auto" && chosen != name) continue;
    attempt(name, "starts a sandbox", [&] {
      auto executor =
          sandbox::select_executor({.name = name, .options = engine_choice(arguments).options}, store);
      if (!first) first = std::move(executor);
    });
  }
  return first;
}

int run_doctor(const Arguments& arguments) {
  Cancellation cancel;
  const SignalWatcher watcher(cancel);
  report("ok", "host",
         fmt::format("{}, {}, {} of memory", host_architecture(), count_of(usable_cores(), "core"),
                     format_size(usable_memory())));
  const store::Store store(cache_dir(arguments), cancel);
  check_space(cache_dir(arguments));
  check_program("micromamba", "a pinned release is downloaded when a package is first needed");
  check_program("git", "`git` sources and git checkouts need it");
  const std::unique_ptr<sandbox::Executor> executor = check_engines(arguments, store);
  if (SignalWatcher::received() != 0) return watcher.exit_code();
  if (!executor) {
    print("\nNo sandbox works, so nothing can be built. Mend any one of the engines above.\n");
    return exit_code_for(Fault::unreachable);
  }
  const std::string other = host_architecture() == "x86_64" ? "aarch64" : "x86_64";
  attempt(other, "runs under emulation", [&] { sandbox::probe(*executor, store, other); });
  print(fmt::format("\nReady to build, with {}.\n", executor->name()));
  return 0;
}

const Registration doctor_command({.name = "doctor",
                                   .summary = "Show what this host lacks, and how to mend it",
                                   .options = joined({engine_options(), {cache_dir_option}}),
                                   .run = run_doctor});

}  // namespace
}  // namespace ww::cli
