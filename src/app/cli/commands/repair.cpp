// wheelworks repair: bundles a wheel's libraries from this machine, and retags it.
#include "formats/wheel/repair.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "app/cli/options.h"
#include "app/cli/wheel_guards.h"
#include "core/base/process.h"
#include "core/base/text.h"

namespace ww::cli {
namespace {

std::int64_t file_time() {
  const std::string text = host_variable("SOURCE_DATE_EPOCH").value_or("0");
  const auto seconds = parse_unsigned(text);
  if (!seconds)
    throw Error(Fault::input, fmt::format("SOURCE_DATE_EPOCH is \"{}\", not a number of seconds", text));
  return static_cast<std::int64_t>(
      std::min<std::uint64_t>(*seconds, std::numeric_limits<std::int64_t>::max()));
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

wheel::RepairOptions read_options(const Arguments& arguments) {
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
          .allow_isa_extensions = allowed.contains("native-cpu"),
          .allow_executable_stack = arguments.has("--allow-executable-stack"),
          .allow = allowed,
          .libraries = wheel::LibraryView::of_host(library_folders(arguments)),
          .file_time = file_time(),
          .threads = wheel_threads(arguments)};
}

int run_repair(const Arguments& arguments) {
  wheel::RepairOptions options = read_options(arguments);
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

Command describe_repair() {
  return {
      .name = "repair",
      .summary = "Bundle a wheel's libraries into it, and retag it",
      .operands = {.name = "WHEEL", .help = "Wheels from any source", .least = 1, .most = -1},
      .options = {{.name = "--out", .value_name = "DIR", .help = "Where the wheels go (default: wheelhouse)"},
                  {.name = "--tag",
                   .value_name = "TAG",
                   .help = "The level to meet and to be tagged with (default: the best one)"},
                  {.name = "--library-path",
                   .value_name = "DIR",
                   .help = "A folder to search before LD_LIBRARY_PATH and the system's",
                   .repeatable = true},
                  exclude_option(),
                  {.name = "--strip", .help = "Remove symbol tables and debugging information"},
                  allow_in_wheels_option(),
                  isa_option(),
                  {.name = "--allow-executable-stack",
                   .help = "Only warn of a library that asks for an executable stack"},
                  {.name = "--allow-unstable-abi",
                   .help = "Accept an abi3 wheel that needs more than the stable ABI"},
                  wheel_threads_option()},
      .run = run_repair};
}

const Registration repair_registration(describe_repair);

}  // namespace
}  // namespace ww::cli
