#include "steps/image/conda/cxx_supplement.h"

#include <algorithm>

#include "core/base/text.h"
#include "formats/elf/edit.h"
#include "formats/elf/linking.h"
#include "formats/wheel/package_notes.h"
#include "steps/image/conda/install.h"
#include "steps/image/embedded.h"
#include "steps/image/image_plan.h"

namespace ww::image {
namespace {

const std::string supplement_name = "libcxxsupplement.so.1";

// An older runtime lacks the classes that most of them work on.
std::vector<std::string> served_from(const std::string& source, const packaging::Platform& platform) {
  std::vector<std::string> symbols;
  for (const std::string& line : split_lines(embedded_files().at("supplement_symbols.txt"))) {
    const auto row = split_once(line, " ");
    if (row && row->first == source && (platform.minor >= 28 || contains(line, "ios_base_library_init")))
      symbols.emplace_back(row->second);
  }
  return symbols;
}

struct Shortfall {
  elf::Names served_versions;
  std::string unserved;
};

Shortfall shortfall_of(const elf::Summary& library, const packaging::Platform& platform) {
  const std::set<std::string> allowed = symbol_versions_of(platform);
  std::set<std::string> served;
  for (const char* source : {"libstdc++", "system", platform.architecture.c_str()}) {
    for (const std::string& symbol : served_from(source, platform)) served.insert(symbol);
  }
  Shortfall shortfall;
  for (const elf::VersionNeed& need : library.versions) {
    if ((need.library != "libstdc++.so.6" && need.library != "libgcc_s.so.1") ||
        allowed.contains(need.version))
      continue;
    const auto lacking =
        std::ranges::find_if(need.symbols, [&](const std::string& each) { return !served.contains(each); });
    if (lacking == need.symbols.end()) shortfall.served_versions.insert(need.version);
    if (lacking != need.symbols.end() && shortfall.unserved.empty())
      shortfall.unserved = *lacking + '@' + need.version;
  }
  return shortfall;
}

bool leaves_streams_unstarted(const elf::Summary& library) {
  const auto needs = [&](const char* symbol) { return contains(library.required_symbols, symbol); };
  const std::array streams{"_ZSt3cin",  "_ZSt4cout",  "_ZSt4cerr",  "_ZSt4clog",
                           "_ZSt4wcin", "_ZSt5wcout", "_ZSt5wcerr", "_ZSt5wclog"};
  return std::ranges::any_of(streams, needs) && !needs("_ZNSt8ios_base4InitC1Ev");
}

// Returns the library, edited to load the supplement, or nothing if it needs no supplement.
std::optional<std::string> supplemented(std::string_view bytes, const packaging::Platform& platform) {
  if (!elf::has_magic(bytes) || !elf::Header::parse(bytes).is_loadable()) return std::nullopt;
  const elf::Summary summary = elf::summarize(bytes);
  const elf::Names versions = shortfall_of(summary, platform).served_versions;
  if (summary.soname == "libstdc++.so.6" || (versions.empty() && !leaves_streams_unstarted(summary)))
    return std::nullopt;
  std::string library(bytes);
  elf::drop_needed_versions(library, versions);
  const elf::Edit edit{.last_needed = supplement_name};
  std::string edited = elf::edit(library, edit).to_string();
  elf::check_edited(edited, edit.applied_to(elf::summarize(library)));
  return edited;
}

wheel::LibraryOrigin origin_of_supplement(const store::Tree& toolchain) {
  const std::string version = compiler_folder(toolchain).filename();
  return {.kind = wheel::LibraryOrigin::Kind::package,
          .name = "gcc",
          .version = version,
          .licence = "GPL-3.0-only WITH GCC-exception-3.1",
          .package_url = "pkg:generic/gcc@" + version};
}

}  // namespace

std::string unserved_symbol(const elf::Summary& library, const packaging::Platform& platform) {
  return shortfall_of(library, platform).unserved;
}

store::Tree link_supplement(const AssemblyContext& assembly, sandbox::Command compiler,
                            const store::Tree& toolchain, const packaging::Platform& platform) {
  compiler.argv = {"bash",
                   "-c",
                   std::string(embedded_files().at("link_supplement.sh")),
                   "link_supplement.sh",
                   supplement_name,
                   platform.minor >= 28 ? "thrd_current" : "secure_getenv",
                   join(served_from("libstdc++", platform), " "),
                   join(served_from(platform.architecture, platform), " ")};
  const std::string path = "lib/" + supplement_name;
  store::Tree prefix;
  prefix.add(path, *assembly.run(std::move(compiler)).find(supplement_name));
  wheel::add_note(prefix, {.origin = origin_of_supplement(toolchain), .files = {path}}, assembly.store);
  return prefix;
}

void supplement_libraries(const AssemblyContext& assembly, store::Tree& prefix, const store::Tree& supplement,
                          const packaging::Platform& platform) {
  edit_files(assembly, prefix, {"lib/*.so", "lib/*.so.*"},
             [&](std::string_view bytes) { return supplemented(bytes, platform); });
  prefix.graft("", supplement);
}

}  // namespace ww::image
