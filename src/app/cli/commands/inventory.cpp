// `wheelworks inventory`: which wheels hold which libraries and crates.
#include <fmt/core.h>
#include <re2/re2.h>

#include "app/cli/command.h"
#include "app/run/reporting.h"
#include "formats/wheel/installed_files.h"
#include "formats/wheel/links.h"
#include "reporting/diagnose/printable.h"
#include "reporting/report/json_text.h"

namespace ww::cli {
namespace {

// A published folder has its sets below it. `latest` is a link to one, and so is passed over.
std::set<fs::path> wheels_below(const fs::path& place) {
  if (fs::is_regular_file(place)) return {place};
  if (!fs::is_directory(place))
    throw Error(Fault::input, "there is no folder " + place.native(),
                "name an output folder or a published one");
  std::set<fs::path> wheels;
  for (const fs::directory_entry& each : fs::recursive_directory_iterator(place)) {
    if (each.path().extension() == ".whl" && each.is_regular_file()) wheels.insert(each.path());
  }
  if (wheels.empty())
    throw Error(Fault::input, "there is no wheel below " + place.native(),
                "name an output folder or a published one");
  return wheels;
}

// A wheel of another tool's may have no SBOM, and then only its files can tell.
std::vector<wheel::Component> components_of(const wheel::WheelFile& wheel) {
  std::vector<wheel::Component> components = wheel::read_components(wheel);
  for (const zip::Member& member : wheel.members()) {
    const std::optional<wheel::Component> library = wheel::bundled_library_of(member.name);
    if (library && !contains(components, member.name, &wheel::Component::reference))
      components.push_back(*library);
  }
  return components;
}

// What the user asks for: "openssl", "OpenSSL 3.6.5" or "openssl==3.6".
struct Sought {
  std::string name;
  std::string version;

  explicit Sought(const std::string& text) {
    if (!RE2::FullMatch(text, R"((.+?)(?:\s+|\s*==?\s*|@)v?(\d.*))", &name, &version)) name = text;
  }

  // OpenSSL may also be the package openssl-libs, or the crate openssl-src 300.5.4+3.5.4.
  bool is(const wheel::Component& component) const {
    const RE2 word(fmt::format(R"((?i)(^|[-_ ])(lib)?{}\d*($|[-_ ]))", RE2::QuoteMeta(name)));
    const RE2 release(fmt::format(R"((^|[+:])v?{}($|\D))", RE2::QuoteMeta(version)));
    return name.empty() ||
           (RE2::PartialMatch(component.name + ' ' + wheel::library_stem(component.file), word) &&
            (version.empty() || RE2::PartialMatch(component.version, release)));
  }
};

int run_inventory(const Arguments& arguments) {
  const Sought sought(join({arguments.operands.begin() + 1, arguments.operands.end()}, " "));
  report::Json rows = report::Json::array();
  std::string text;
  int exit_code = 0;
  for (const fs::path& path : wheels_below(arguments.operands.front())) {
    std::vector<wheel::Component> components;
    if (const auto fault = catch_fault(Fault::input, [&] {
          with_context(path.native(), [&] { components = components_of(wheel::WheelFile(path)); });
        }))
      exit_code = run::print_fault(*fault);
    std::set<std::string> seen;
    for (const wheel::Component& each : components) {
      const std::string line =
          join_names({each.name, each.version.empty() ? "(no version)" : each.version}, " ");
      if (!sought.is(each) || !seen.insert(line).second) continue;
      rows.push_back(
          {{"wheel", path.native()}, {"name", each.name}, {"version", each.version}, {"purl", each.purl}});
      text += fmt::format("{}: {}\n", path.native(), line);
    }
  }
  print(arguments.has("--json") ? report::json_text(rows, 1) : diagnose::printable(text));
  if (rows.empty()) print_error("No wheel there holds any.\n");
  return exit_code;
}

const Registration inventory_command(
    {.name = "inventory",
     .summary = "List which wheels hold which libraries and crates",
     .example = "public openssl 3.6.5",
     .operands = {.name = "FOLDER",
                  .help = "An output or published folder, and perhaps a name with a version",
                  .least = 1,
                  .most = 3},
     .options = {{.name = "--json", .help = "Print a JSON list"}},
     .run = run_inventory});

}  // namespace
}  // namespace ww::cli
