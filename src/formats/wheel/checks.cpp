#include "formats/wheel/checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/base/text.h"
#include "formats/packaging/metadata.h"
#include "formats/packaging/requirement.h"
#include "formats/wheel/embedded.h"
#include "formats/wheel/links.h"
#include "formats/wheel/sbom.h"
#include "formats/wheel/wheel_file.h"

namespace ww::wheel {
namespace {

std::vector<std::string> files_at_odds_with_record(const WheelFile& wheel, const Contents& contents) {
  const std::vector<zip::Member>& members = wheel.members();
  std::vector<bool> agrees(members.size());
  std::vector<std::string> wrong;
  for_each_record_row(wheel.read_info("RECORD"), [&](const RecordRow& row) {
    const zip::Member* member = wheel.find(row.path);
    if (member == nullptr) {
      if (!row.path.ends_with('/') && wrong.size() <= members.size()) wrong.push_back(row.path);
      return;
    }
    const std::size_t index = wheel.index_of(*member);
    const bool other_algorithm = !row.hash.empty() && !row.hash.starts_with("sha256=");
    agrees[index] = other_algorithm || row == RecordRow::of(row.path, contents.digests[index], member->size);
  });
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (!agrees[i] && !is_record_file(wheel, members[i].name)) wrong.push_back(members[i].name);
  }
  return wrong;
}

struct StableAbi {
  std::map<std::string, std::uint64_t> since;  // the minor version of Python 3, by symbol
  std::uint64_t newest = 0;
};

const StableAbi& stable_abi() {
  static const StableAbi table = [] {
    StableAbi read;
    for (const std::string& line : split_lines(embedded_files().at("stable_abi.txt"))) {
      if (!line.starts_with("3.")) continue;
      const std::vector<std::string> words = split(line, ' ');
      read.newest = parse_unsigned(words.front().substr(2)).value_or(0);
      for (std::size_t i = 1; i < words.size(); ++i) read.since[words[i]] = read.newest;
    }
    return read;
  }();
  return table;
}

}  // namespace

Findings check_purity(const WheelName& name, const std::vector<Binary>& binaries) {
  Findings findings;
  for (const Binary& binary : binaries) {
    if (!name.is_pure() && scheme_of(binary.member) != "purelib") continue;
    findings.push_back(
        {.kind = "not-pure",
         .severity = Severity::error,
         .file = binary.member,
         .message = fmt::format("{} is native code, but {}", binary.member,
                                name.is_pure() ? "the tag \"any\" says that the wheel runs on every platform"
                                               : "purelib is for files that suit every platform"),
         .hint = "tell the build backend that the package has native code (with setuptools, give it "
                 "ext_modules, or a Distribution whose has_ext_modules() is true), or leave the file out"});
  }
  return findings;
}

Findings check_stacks(const std::vector<Binary>& binaries, Severity for_libraries) {
  Findings findings;
  for (const Binary& binary : binaries) {
    if (!binary.elf.executable_stack) continue;
    const bool is_program = binary.elf.is_program;
    const char* const who = is_program ? "hardened systems refuse" : "glibc 2.41 and later refuse on import";
    findings.push_back(guard_finding(
        "executable-stack", binary.member,
        fmt::format("{} asks for an executable stack, which {}", binary.title(), who),
        "link with -Wl,-z,noexecstack (the usual cause is assembly without a .note.GNU-stack section)",
        is_program ? Severity::warning : for_libraries));
  }
  return findings;
}

Findings check_stable_abi(const WheelName& name, const std::vector<Binary>& binaries) {
  if (!name.is_abi3()) return {};
  std::uint64_t oldest = UINT64_MAX;
  for (const std::string& python : name.pythons) {
    if (python.starts_with("cp3"))
      oldest = std::min(oldest, parse_unsigned(python.substr(3)).value_or(oldest));
  }
  // A later Python has symbols that the table lacks.
  if (oldest > stable_abi().newest) return {};
  std::set<std::string> own;
  for (const Binary& binary : binaries)
    own.insert(binary.elf.python_exports.begin(), binary.elf.python_exports.end());
  Findings findings;
  for (const Binary& binary : binaries) {
    std::vector<std::string> symbols;
    std::vector<std::string> described;
    for (const std::string& symbol : binary.elf.required_symbols) {
      if (binary.elf.is_program || !elf::has_python_prefix(symbol) || own.contains(symbol)) continue;
      const auto since = stable_abi().since.find(symbol);
      if (since != stable_abi().since.end() && since->second <= oldest) continue;
      symbols.push_back(symbol);
      described.push_back(since == stable_abi().since.end()
                              ? symbol
                              : fmt::format("{} (stable since 3.{})", symbol, since->second));
    }
    if (symbols.empty()) continue;
    findings.push_back(guard_finding(
        "abi3", binary.member,
        fmt::format("{} needs what the stable ABI of Python 3.{} lacks: {}", binary.title(), oldest,
                    list_some(described)),
        fmt::format("compile with -DPy_LIMITED_API=0x03{:02X}0000, raise the wheel's tag", oldest)));
    findings.back().symbols = symbols;
  }
  return findings;
}

Findings check_substance(const WheelFile& wheel) {
  Findings findings;
  const char* const cure = "check that `source` and `source.subdir` lead to the project";
  if (wheel.name().distribution == "UNKNOWN" || wheel.name().distribution == "unknown")
    findings.push_back(
        guard_finding("nameless", "", "it has no name: the backend found no project metadata", cure));
  const auto is_metadata = [&](const zip::Member& member) {
    return member.name.starts_with(wheel.info_path(""));
  };
  if (std::ranges::all_of(wheel.members(), is_metadata))
    findings.push_back(guard_finding("empty", "", "it is empty: it holds only metadata", cure));
  return findings;
}

Findings check_releases(const std::vector<BundledLibrary>& libraries) {
  const auto plain_name = [](const BundledLibrary& library) {
    return library.soname.substr(0, library.soname.find(".so"));
  };
  const auto clash = [&](const BundledLibrary& one, const BundledLibrary& other) {
    return (plain_name(one) == plain_name(other) && one.digest != other.digest) ||
           (one.origin().name == other.origin().name && one.origin().version != other.origin().version);
  };
  Findings findings;
  for (auto each = libraries.begin(); each != libraries.end(); ++each) {
    const auto other = std::find_if(each + 1, libraries.end(), std::bind_front(clash, std::cref(*each)));
    if (other == libraries.end()) continue;
    findings.push_back(guard_finding(
        "mixed-libraries", each->member,
        fmt::format("it would hold two versions of one package: {} (from {}) and {} (from {})", each->member,
                    origin_of(each->origin()), other->member, origin_of(other->origin())),
        "build all that needs it against the same one"));
  }
  return findings;
}

Findings check_search_paths(const std::vector<Binary>& binaries) {
  Findings findings;
  for (const Binary& binary : binaries) {
    const InstallPath folder = InstallPath::of(binary.member).folder();
    std::vector<std::string> stray;
    for (const auto* entries : {&binary.elf.search_path, &binary.elf.ignored_rpath}) {
      for (const std::string& entry : *entries) {
        if (!folder.follow(entry)) stray.push_back(entry.empty() ? "the current folder" : entry);
      }
    }
    if (stray.empty()) continue;
    findings.push_back({.kind = "stray-rpath",
                        .file = binary.member,
                        .message = fmt::format("{} has a stray RPATH: it looks for libraries in {}",
                                               binary.title(), list_some(stray)),
                        .hint = "`wheelworks repair` removes folders that are outside the wheel"});
  }
  return findings;
}

Findings check_excludes(const std::vector<Binary>& binaries, const std::vector<std::string>& patterns) {
  std::set<std::string> distinct;
  for (const Binary& binary : binaries) distinct.insert(binary.elf.needed.begin(), binary.elf.needed.end());
  const std::vector<std::string> needed(distinct.begin(), distinct.end());
  Findings findings;
  for (const std::string& pattern : patterns) {
    if (std::ranges::any_of(needed, [&](const std::string& name) { return is_excluded(name, {pattern}); }))
      continue;
    findings.push_back(
        {.kind = "unused-exclude",
         .subject = pattern,
         .message = fmt::format("the exclude {} matched nothing", pattern),
         .hint = fmt::format("a pattern must match a whole soname, as libcuda.so.* does; the wheel needs {}",
                             needed.empty() ? "no library" : list_some(needed))});
  }
  return findings;
}

Findings check_copies(const std::vector<Binary>& binaries) {
  std::map<Digest, std::vector<std::string>> names;
  for (const Binary& binary : binaries) {
    if (!binary.elf.is_program) names[binary.digest].push_back(binary.member);
  }
  Findings findings;
  for (const auto& [digest, members] : names) {
    if (members.size() < 2) continue;
    findings.push_back(
        {.kind = "copies",
         .file = members.front(),
         .message = fmt::format("{} are identical copies of one library, and each may be loaded with "
                                "its own state",
                                list_some(members)),
         .hint = "a wheel cannot hold symlinks: ship only the file that the soname names"});
  }
  return findings;
}

Findings check_record(const WheelFile& wheel, const Contents& contents) {
  const std::string record = wheel.info_path("RECORD");
  Finding finding{.kind = "record", .file = record, .hint = "`wheelworks repair` writes it afresh"};
  if (wheel.find(record) == nullptr) {
    finding.message = record + " is missing";
    return {finding};
  }
  const std::vector<std::string> wrong = files_at_odds_with_record(wheel, contents);
  if (wrong.empty()) return {};
  finding.message = fmt::format("{} is wrong about {}", record, list_some(wrong));
  return {finding};
}

bool is_record_file(const WheelFile& wheel, const std::string& member) {
  const std::string record = wheel.info_path("RECORD");
  return member == record || member == record + ".jws" || member == record + ".p7s";
}

bool is_unknown_version(std::string_view version) {
  return contains(to_lower(version), "unknown");
}

Findings check_version(const WheelName& name) {
  if (!is_unknown_version(name.version)) return {};
  return {guard_finding("unknown-version", "", "its version is unknown: the project found none",
                        "build it from a git checkout or from its sdist")};
}

Findings check_upload(const WheelFile& wheel) {
  Findings findings;
  const std::string& version = wheel.name().version;
  if (contains(version, "+") && !is_unknown_version(version)) {
    findings.push_back({.kind = "pypi",
                        .subject = version,
                        .message = fmt::format("PyPI refuses the local version {}", version),
                        .hint = "for a release, build a tagged commit with no uncommitted changes"});
  }
  for (const std::string& requirement :
       packaging::parse_metadata(wheel.read_info("METADATA")).requires_dist) {
    if (packaging::Requirement(requirement).url.empty()) continue;
    findings.push_back({.kind = "pypi",
                        .subject = requirement,
                        .message = fmt::format("PyPI refuses the dependency by URL `{}`", requirement),
                        .hint = "for a release, depend on a name and a version"});
  }
  return findings;
}

}  // namespace ww::wheel
