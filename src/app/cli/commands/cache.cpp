// `wheelworks cache info`, `cache gc` and `cache verify`: measure, trim and check the cache.
#include <fmt/core.h>

#include "app/cli/options.h"
#include "app/cli/request.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/store/trim.h"

namespace ww::cli {
namespace {

int show_cache(const Arguments& arguments) {
  const store::Usage usage = store::measure(store::Layout(cache_dir(arguments)));
  print(fmt::format("{}: {} in {}\n", cache_dir(arguments).native(), format_size(usage.total_bytes()),
                    count_of(usage.results, "result")));
  for (const auto& [part, bytes] : usage.bytes) {
    if (bytes > 0) print(fmt::format("  {:<12}{:>11}\n", part, format_size(bytes)));
  }
  return 0;
}

int trim_cache(const Arguments& arguments) {
  store::TrimLimits limits{.max_size = arguments.size("--max-size"),
                           .max_age = arguments.duration("--max-age")};
  if (!limits.max_size && !limits.max_age) limits.max_age = std::chrono::days(30);
  const auto say = [&](const std::string& line) {
    if (!arguments.has("--quiet")) print(line + "\n");
  };
  const store::Layout layout(cache_dir(arguments));
  if (!fs::exists(layout.root())) {
    say("the cache is empty");
    return 0;
  }
  layout.require_cache();
  std::optional<FileLock> alone = FileLock::try_acquire(layout.in_use_lock(), FileLock::Mode::exclusive);
  if (!alone) {
    say("waiting for the runs that use the cache to end");
    alone = FileLock::acquire(layout.in_use_lock(), FileLock::Mode::exclusive, Cancellation::never());
  }
  const std::uint64_t before = store::measure(layout).total_bytes();
  store::trim(layout, limits, *alone);
  const std::uint64_t after = store::measure(layout).total_bytes();
  say(fmt::format("freed {}; the cache now holds {}", format_size(before - std::min(before, after)),
                  format_size(after)));
  return 0;
}

int verify_cache(const Arguments& arguments) {
  const store::Store store(cache_dir(arguments));
  const store::Verification findings = store::verify_all(store, Cancellation::never());
  for (const std::string& entry : findings.dropped) print(fmt::format("dropped damaged {}\n", entry));
  print(fmt::format("checked {}: {}\n", count_of(findings.blobs_checked, "file"),
                    findings.dropped.empty() ? "the cache is sound" : "what was dropped will be made again"));
  return findings.dropped.empty() ? 0 : 1;
}

const Registration info_command({.name = "cache info",
                                 .summary = "Show the cache's place and size",
                                 .options = {cache_dir_option},
                                 .run = show_cache});

const Registration gc_command(
    {.name = "cache gc",
     .summary = "Trim the cache, the least recently used first",
     .options = {{.name = "--max-size", .value_name = "SIZE", .help = "Keep at most this much, such as 20G"},
                 {.name = "--max-age",
                  .value_name = "AGE",
                  .help = "Keep what was used this recently (default, without --max-size: 30d)"},
                 {.name = "--quiet", .help = "Print nothing"},
                 cache_dir_option},
     .run = trim_cache});

const Registration cache_verify_command({.name = "cache verify",
                                         .summary = "Read the whole cache, and drop what is damaged",
                                         .options = {cache_dir_option},
                                         .run = verify_cache});

}  // namespace
}  // namespace ww::cli
