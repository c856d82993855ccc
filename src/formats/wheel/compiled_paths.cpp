#include "formats/wheel/compiled_paths.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "core/base/text.h"
#include "formats/elf/tables.h"

namespace ww::wheel {
namespace {

// One place where a text names a folder of the sandbox.
struct Mention {
  std::size_t start = 0;
  std::string folder;
  std::string rest;  // "/ssl/certs", or empty

  std::string path() const { return folder + rest; }
};

std::vector<Mention> mentions_in(const std::string& text, const std::vector<std::string>& folders) {
  std::vector<Mention> mentions;
  for (const std::string& folder : folders) {
    for (std::size_t at = text.find(folder); at != std::string::npos; at = text.find(folder, at + 1)) {
      const std::size_t after = at + folder.size();
      const std::string rest = text.substr(after, text.find_first_of("\"' :;,<}\t\n", after) - after);
      if (rest.empty() || rest.starts_with('/')) mentions.push_back({at, folder, rest});
    }
  }
  std::ranges::sort(mentions, {}, &Mention::start);
  return mentions;
}

// Each constant comes once, though it may name several of the folders.
std::map<std::uint64_t, elf::Constant> constants_naming(std::string_view bytes,
                                                        const std::vector<std::string>& folders) {
  std::map<std::uint64_t, elf::Constant> constants;
  for (const std::string& folder : folders) {
    for (const elf::Constant& each : elf::constants_holding(bytes, folder)) constants[each.offset] = each;
  }
  return constants;
}

// Of two keys that both begin the path, the longer sorts later.
const PathRules::value_type* rule_for(const std::string& rest, const PathRules& rules) {
  const auto found = std::ranges::find_if(rules.rbegin(), rules.rend(),
                                          [&](const auto& rule) { return rest.starts_with(rule.first); });
  return found == rules.rend() ? nullptr : &*found;
}

std::string destination_of(const std::string& rest, const PathRules& rules) {
  if (const auto* rule = rule_for(rest, rules)) return rule->second + rest.substr(rule->first.size());
  return (rest + '/').starts_with("/etc/") ? rest : "/dev/null" + rest;
}

// Assertions name their source files, and many libraries can print the options that they were built with.
bool is_only_printed(const std::string& text, const Mention& mention) {
  static const RE2 source_file(R"(.*(/include(/.*)?|\.(c|cc|cpp|h|hh|hpp|inl|tcc|rs|go|pxd|pyx)))",
                               RE2::Latin1);
  static const RE2 option(R"((^|[\s'"])--?[A-Za-z])", RE2::Latin1);
  return RE2::FullMatch(mention.rest, source_file) || RE2::PartialMatch(text, option);
}

// A library may add an ending to the path, as libmagic does, so all that begins with it counts.
std::optional<FoundFile> largest_file_at(const fs::path& path, const LibraryView& view) {
  constexpr std::size_t most_entries = 10000;  // a symlink could make the walk endless
  std::vector<fs::path> paths;
  for (const std::string& name : view.list(path.parent_path())) {
    if (name == path.filename() || name.starts_with(path.filename().native() + '.'))
      paths.push_back(path.parent_path() / name);
  }
  std::optional<FoundFile> largest;
  for (std::size_t i = 0; i < std::min(paths.size(), most_entries); ++i) {
    const fs::path each = paths[i];
    const std::optional<FoundFile> file = view.find(each);
    if (file && (!largest || fs::file_size(file->host) > fs::file_size(largest->host))) largest = file;
    for (const std::string& name : view.list(each)) paths.push_back(each / name);
  }
  return largest;
}

}  // namespace

std::vector<elf::Constant> redirect_paths(std::string_view bytes, const std::vector<std::string>& folders,
                                          const PathRules& rules) {
  std::vector<elf::Constant> redirected;
  for (auto [offset, constant] : constants_naming(bytes, folders)) {
    const std::size_t length = constant.text.size();
    const std::vector<Mention> mentions = mentions_in(constant.text, folders);
    for (const Mention& mention : std::views::reverse(mentions))
      constant.text.replace(mention.start, mention.path().size(), destination_of(mention.rest, rules));
    if (mentions.empty() || constant.text.size() > length + constant.spare) continue;
    constant.text.resize(std::max(length, constant.text.size()), '\0');
    redirected.push_back(std::move(constant));
  }
  for (const auto& [from, to] : rules) {
    if (from.starts_with('/')) continue;
    for (const elf::Constant& constant : elf::constants_holding(bytes, from)) {
      if (constant.text == from) redirected.push_back({.offset = constant.offset, .text = to});
    }
  }
  return redirected;
}

Findings check_sandbox_paths(const Binary& binary, std::string_view bytes,
                             const std::vector<std::string>& folders,
                             const std::vector<elf::Constant>& redirected) {
  std::map<std::uint64_t, elf::Constant> constants = constants_naming(bytes, folders);
  for (const elf::Constant& constant : redirected) constants.erase(constant.offset);
  std::set<std::string> paths;
  for (const auto& [offset, constant] : constants) {
    for (const Mention& mention : mentions_in(constant.text, folders)) {
      if (!is_only_printed(constant.text, mention)) paths.insert(mention.path());
    }
  }
  // A compiler may put a short text into the instructions, eight bytes at a time.
  const std::string_view code = elf::Tables(bytes).section_content(".text");
  for (const std::string& folder : folders) {
    if (paths.empty() && redirected.empty() && contains(code, folder.substr(0, 8))) paths.insert(folder);
  }
  if (paths.empty()) return {};
  return {guard_finding("sandbox-path", binary.member,
                        fmt::format("{} has paths compiled in that exist only in the sandbox, so it will not "
                                    "find its certificates, settings or plug-ins there: {}",
                                    binary.title(), list_some({paths.begin(), paths.end()})),
                        "configure it for the system's paths, as with --sysconfdir=/etc, or link to a "
                        "ready-built shared library")};
}

Findings check_python_files(const WheelFile& wheel, const std::string& prefix) {
  // Many projects only note the folders that they were built with.
  static const RE2 opened(R"(.*\.so(\.[\d.]+)?|/(etc|ssl|share)/.*)", RE2::Latin1);
  Findings findings;
  for (const zip::Member& member : wheel.members()) {
    if (!member.name.ends_with(".py")) continue;
    const zip::Buffer content = member.read();
    if (!contains(content.view(), prefix)) continue;
    for (const std::string& line : split_lines(content.view())) {
      for (const Mention& mention : mentions_in(line, {prefix})) {
        if (!RE2::FullMatch(mention.rest, opened) || contains(mention.rest, "/pkgconfig") ||
            is_only_printed(line, mention))
          continue;
        findings.push_back(guard_finding(
            "sandbox-path", member.name,
            fmt::format("{} names {}, which exists only in the sandbox", member.name, mention.path()),
            "copy that into the package, and find it there"));
      }
    }
  }
  return findings;
}

Findings check_data(const Binary& binary, std::string_view bytes, const std::vector<std::string>& folders,
                    const PathRules& rules, const LibraryView& view, const WheelFile& wheel) {
  static const RE2 data_or_plug_ins(R"(/(share|lib)/.+)", RE2::Latin1);
  std::map<std::string, Finding> findings;  // by path
  for (const auto& [offset, constant] : constants_naming(bytes, folders)) {
    for (const Mention& mention : mentions_in(constant.text, folders)) {
      const std::string rest = mention.rest.substr(0, mention.rest.find_last_not_of('/') + 1);
      if (!RE2::FullMatch(rest, data_or_plug_ins) || rest.starts_with("/share/locale") ||
          rule_for(rest, rules) != nullptr || is_only_printed(constant.text, mention))
        continue;
      const std::string path = mention.folder + rest;
      const std::optional<FoundFile> file = largest_file_at(path, view);
      const std::string name = file ? file->path.filename() : "";
      const auto is_it = [&](const zip::Member& member) { return fs::path(member.name).filename() == name; };
      if (!file || std::ranges::any_of(wheel.members(), is_it)) continue;
      if (rest.starts_with("/share/")) {
        findings[path] = guard_finding(
            "missing-data", binary.member,
            fmt::format("{} reads its data from {}, and the wheel lacks {}", binary.title(), path, name),
            "copy the data into the package and point the library at it, or say under `bundled` in a file "
            "for --system-packages where systems keep it");
      } else if (contains(name, ".so") && file->path.parent_path() != mention.folder + "/lib") {
        findings[path] = {
            .kind = "plug-ins",
            .file = binary.member,
            .message =
                fmt::format("{} has plug-ins, such as {}, which the wheel lacks", binary.title(), name),
            .hint = fmt::format("if they are needed, copy {} into the package and point the library at it",
                                path)};
      }
    }
  }
  return transformed(findings, [](const auto& each) { return each.second; });
}

}  // namespace ww::wheel
