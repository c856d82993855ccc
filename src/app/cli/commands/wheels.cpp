// `wheelworks audit` and `wheelworks repair` work on wheels from any source, with no recipe and no sandbox.
#include <fmt/core.h>

#include <algorithm>

#include "app/cli/request.h"
#include "app/run/reporting.h"
#include "core/base/host.h"
#include "core/base/text.h"
#include "formats/wheel/audit.h"
#include "formats/wheel/repair.h"
#include "formats/wheel/report.h"

namespace ww::cli {
namespace {

const Operands wheel_operands{.name = "WHEEL", .help = "Wheels from any source", .least = 1, .most = -1};
const Option allow_in_wheels_option{
    .name = "--allow", .value_name = "GUARDS", .help = "Accept what these guards would stop"};
const Option exclude_option{.name = "--exclude",
                            .value_name = "PATTERN",
                            .help = "A library that users install themselves, such as 'libcuda.so.*'"};
const Option isa_option{.name = "--allow-isa-extensions",
                        .help = "Accept files that need x86-64-v2 or later"};
const Option wheel_threads_option{
    .name = "--jobs", .value_name = "N", .help = "Threads to use (default: all usable cores)", .alias = "-j"};

std::set<std::string> allowed_in_wheels(const Arguments& arguments) {
  std::set<std::string> allowed = allowed_guards(arguments);
  if (arguments.has("--allow-isa-extensions")) allowed.insert("native-cpu");
  return allowed;
}

unsigned wheel_threads(const Arguments& arguments) {
  constexpr std::uint64_t most = 1024;
  return static_cast<unsigned>(std::min(arguments.number("--jobs", 1).value_or(usable_cores()), most));
}

// Calls `action` for each wheel named, going on after one fails. Returns the highest exit code.
int for_each_wheel(const Arguments& arguments, const std::function<int(const std::string&)>& action) {
  int worst = 0;
  for (const std::string& wheel : arguments.operands) {
    try {
      worst = std::max(worst, action(wheel));
    } catch (const std::exception&) {
      worst = std::max(worst, run::print_fault(current_error()));
    }
  }
  return worst;
}

int run_audit(const Arguments& arguments) {
  const wheel::AuditOptions options{.exclude = arguments.values("--exclude"),
                                    .allow = allowed_in_wheels(arguments),
                                    .threads = wheel_threads(arguments)};
  const bool as_json = arguments.has("--json");
  return for_each_wheel(arguments, [&](const std::string& path) {
    try {
      const wheel::AuditReport report = wheel::audit(path, options);
      print(as_json ? wheel::to_json(report) : wheel::to_text(report));
      return report.ok() ? 0 : 1;
    } catch (const Error& error) {
      if (as_json) print(wheel::failed_audit_to_json(fs::path(path).filename(), error));
      throw;
    }
  });
}

const Registration audit_command({.name = "audit",
                                  .summary = "Say which platform tag a wheel meets, and what holds it back",
                                  .example = "wheelhouse/*.whl",
                                  .operands = wheel_operands,
                                  .options = {{.name = "--json",
                                               .help = "Print one JSON object for each wheel"},
                                              exclude_option,
                                              allow_in_wheels_option,
                                              isa_option,
                                              wheel_threads_option},
                                  .run = run_audit});

std::int64_t file_time() {
  const std::string text = host_variable("SOURCE_DATE_EPOCH").value_or("0");
  const auto seconds = parse_unsigned(text);
  if (!seconds)
    throw Error(Fault::input, fmt::format("SOURCE_DATE_EPOCH is \"{}\", not a number of seconds", text));
  return static_cast<std::int64_t>(std::min<std::uint64_t>(*seconds, INT64_MAX));
}

std::vector<fs::path> library_folders(const Arguments& arguments) {
  std::vector<fs::path> folders;
  for (const std::string& folder : arguments.values("--library-path")) {
    std::error_code ignored;
    if (!fs::is_directory(folder, ignored)) {
      throw Error(Fault::input, fmt::format("--library-path {} is not a folder", folder),
                  "give the option once for each folder");
    }
    folders.emplace_back(folder);
  }
  return folders;
}

wheel::RepairOptions repair_options(const Arguments& arguments) {
  const auto tag = arguments.value("--tag");
  if (tag && !wheel::is_known_policy(*tag)) {
    throw Error(Fault::input, fmt::format("--tag {} is not a manylinux or musllinux level", *tag),
                "give one like manylinux_2_28 or manylinux2014_x86_64; `wheelworks policies` lists them");
  }
  std::set<std::string> allowed = allowed_in_wheels(arguments);
  if (arguments.has("--allow-unstable-abi")) allowed.insert("abi3");
  return {.policy = tag.value_or(""),
          .only_policy_tag = tag.has_value(),
          .exclude = arguments.values("--exclude"),
          .strip = arguments.has("--strip"),
          .allow_executable_stack = arguments.has("--allow-executable-stack"),
          .allow = allowed,
          .libraries = wheel::LibraryView::of_host(library_folders(arguments)),
          .file_time = file_time(),
          .threads = wheel_threads(arguments)};
}

int run_repair(const Arguments& arguments) {
  wheel::RepairOptions options = repair_options(arguments);
  const fs::path out = arguments.value("--out").value_or("wheelhouse");
  return for_each_wheel(arguments, [&](const std::string& path) {
    const wheel::RepairResult result = wheel::repair(path, out, options);
    options.earlier_outputs.push_back(result.path);
    const std::string name = fs::path(path).filename();
    for (const wheel::Finding& warning : result.warnings)
      print_error(fmt::format("warning: {}: {} ({})\n", name, warning.message, warning.hint));
    print(fmt::format("{}: {}\n", result.path.native(), result.tag));
    for (const wheel::BundledLibrary& library : result.bundled) {
      print(fmt::format("  bundled {} as {}\n", library.source.path.native(), library.member));
    }
    return 0;
  });
}

const Registration repair_command(
    {.name = "repair",
     .summary = "Bundle a wheel's libraries into it, and retag it",
     .example = "dist/*.whl --tag manylinux_2_28",
     .operands = wheel_operands,
     .options = {{.name = "--out", .value_name = "DIR", .help = "Where the wheels go (default: wheelhouse)"},
                 {.name = "--tag",
                  .value_name = "TAG",
                  .help = "The level to meet and to be tagged with (default: the best one)"},
                 {.name = "--library-path",
                  .value_name = "DIR",
                  .help = "A folder to search before LD_LIBRARY_PATH and the system's"},
                 exclude_option,
                 {.name = "--strip", .help = "Remove symbol tables and debugging information"},
                 allow_in_wheels_option,
                 isa_option,
                 {.name = "--allow-executable-stack",
                  .help = "Only warn of a library that asks for an executable stack"},
                 {.name = "--allow-unstable-abi",
                  .help = "Accept an abi3 wheel that needs more than the stable ABI"},
                 wheel_threads_option},
     .run = run_repair});

}  // namespace
}  // namespace ww::cli
