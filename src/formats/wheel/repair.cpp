#include "formats/wheel/repair.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/ownership.h"
#include "core/base/stop_scope.h"
#include "core/base/text.h"
#include "formats/elf/strip.h"
#include "formats/packaging/metadata.h"
#include "formats/wheel/bundle.h"
#include "formats/wheel/checks.h"
#include "formats/wheel/lfs.h"
#include "formats/wheel/licences.h"
#include "formats/wheel/limits.h"
#include "formats/wheel/linked_code.h"
#include "formats/wheel/links.h"
#include "formats/wheel/output.h"
#include "formats/wheel/package_notes.h"
#include "formats/wheel/processor.h"
#include "formats/wheel/sbom.h"
#include "formats/wheel/target.h"

namespace ww::wheel {
namespace {

// Installers replace "#!python". The path is searched because --user and --target installs are not in
// platlib.
constexpr std::string_view launcher_text = R"(#!python
import os
import signal
import sys

PROGRAM = "@PROGRAM@"

# Python ignores these two signals, and the program would inherit that.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
for folder in sys.path:
    path = os.path.join(folder, PROGRAM)
    if os.path.isfile(path):
        os.execv(path, sys.argv)
sys.exit("%s: cannot find %s on Python's path" % (sys.argv[0], PROGRAM))
)";

zip::Buffer to_buffer(const elf::Rewrite& rewrite) {
  zip::Buffer content(rewrite.size);
  rewrite.write_to(content.span());
  return content;
}

// Stripping comes first, so that no other step rearranges the new segment.
zip::Buffer patch(std::string_view original, const PlannedBinary& binary, bool strip) {
  return with_context(binary.before.title(), [&] {
    zip::Buffer content;
    std::string redirected;
    if (!binary.redirected.empty()) {
      elf::write_constants(redirected = original, binary.redirected);
      original = redirected;
    }
    if (!strip && binary.edit.empty())
      content = to_buffer({.size = original.size(), .copies = {{.bytes = original}}});
    if (strip) content = to_buffer(elf::strip(original));
    if (!binary.edit.empty()) content = to_buffer(elf::edit(strip ? content.view() : original, binary.edit));
    elf::check_edited(content.view(), binary.edit.applied_to(binary.before.elf));
    return content;
  });
}

// Carries out the plan for each binary: strips, edits, and reads the result back.
// The work is done when `output` is written, so `wheel` and `bundle` must last until then.
void put_binaries(const WheelFile& wheel, const Bundle& bundle, bool strip, Output& output) {
  for (const PlannedBinary& binary : bundle.binaries) {
    const bool strips = strip && binary.before.elf.strippable;
    if (!binary.is_edited() && !strips) continue;
    if (!binary.is_in_wheel) {
      const fs::path source = binary.bundled->source.host;
      output.put(binary.member, true, fs::file_size(source),
                 [source, &binary, strips] { return patch(MappedFile(source).bytes(), binary, strips); });
      continue;
    }
    const zip::Member* member = wheel.find(binary.before.member);
    const bool moves = binary.member != binary.before.member;
    output.put(binary.member, member->executable || moves, member->size,
               [member, &binary, strips] { return patch(member->read().view(), binary, strips); });
    if (moves) {
      const std::string quoted = replace_all(binary.member, "\"", "\\\"");
      output.put_text(binary.before.member, replace_all(launcher_text, "@PROGRAM@", quoted), true);
    }
  }
}

constexpr std::size_t most_errors_shown = 10;

// Everything is decided, and judged, before a byte is written.
struct Decision {
  std::vector<std::string> platforms{"any"};
  std::string tag = "any";
  Bundle bundle;
  Findings findings;
};

// The first line holds the first cause.
void throw_if_errors(const Findings& findings, std::string_view lead_in = {}) {
  std::vector<std::string> messages;
  std::vector<std::string> hints;
  std::size_t count = 0;
  for (const Finding& finding : findings) {
    if (finding.severity != Severity::error || ++count > most_errors_shown) continue;
    messages.push_back(finding.message);
    if (!contains(hints, finding.hint)) hints.push_back(finding.hint);
  }
  if (count == 0) return;
  if (count > most_errors_shown) messages.push_back(fmt::format("and {} more", count - most_errors_shown));
  Error error(Fault::step, std::string(lead_in) + join(messages, "\n  "), join(hints, "\n  "));
  error.guard = std::ranges::find(findings, Severity::error, &Finding::severity)->kind;
  throw error.about(Topic::policy);
}

Findings check_built_wheel(const WheelFile& wheel, const Bundle& bundle,
                           const std::vector<BundledLibrary>& linked, const RepairOptions& options) {
  Findings findings = check_substance(wheel);
  append(findings, check_version(wheel.name()));
  if (options.is_delivered) {
    append(findings, check_upload(wheel));
    append(findings, check_licences(wheel, bundle.libraries(), "is bundled"));
    append(findings, check_licences(wheel, linked, "has a static library linked in"));
  }
  const std::vector<std::string>& folders = options.sandbox_folders;
  if (!options.libraries.list(folders.front()).empty())
    append(findings, check_python_files(wheel, folders.front()));
  for (const PlannedBinary& binary : bundle.binaries) {
    StopScope::check();
    binary.read(wheel, [&](std::string_view bytes) {
      append(findings, check_sandbox_paths(binary.before, bytes, folders, binary.redirected));
      append(findings, check_data(binary.before, bytes, {"/usr/local"}, {}, options.libraries, wheel));
      if (binary.redirected.empty()) return;
      append(findings, check_data(binary.before, bytes, folders, options.rules_for(binary.bundled->origin()),
                                  options.libraries, wheel));
    });
  }
  return findings;
}

// The finder knows only the mount that a library lay in, and the package that a note names for its path.
void find_origins(const std::vector<BundledLibrary*>& libraries, const RepairOptions& options) {
  attribute_to_debian_packages(options.libraries, libraries);
  for (BundledLibrary* library : libraries) {
    if (library->origin().kind == LibraryOrigin::Kind::place) {
      if (auto source = source_of(options.libraries, library->soname)) library->source.provenance = source;
    }
    complete_licences(*library, options);
  }
}

// What a bundled library holds of its own origin is not listed again.
void find_linked_code(const Bundle& bundle, const RepairOptions& options, RepairResult& result) {
  const std::vector<Binary> binaries = transformed(bundle.binaries, &PlannedBinary::before);
  result.crates = crates_in(binaries, options.libraries);
  std::set<std::string> listed{"the project"};
  for (const BundledLibrary& library : result.bundled) listed.insert(origin_of(library.origin()));
  for (BundledLibrary& library : static_libraries_in(binaries, options.libraries)) {
    if (!library.source.provenance)
      library.source.provenance = LibraryOrigin{.name = library_stem(library.soname)};
    find_origins({&library}, options);
    if (listed.insert(origin_of(library.origin())).second) result.linked.push_back(library);
  }
}

std::optional<Platform> wanted_platform(const RepairOptions& options) {
  if (options.policy.empty()) return std::nullopt;
  if (is_known_policy(options.policy)) return Platform::parse(options.policy);
  throw Error(Fault::input, fmt::format("{} is not a manylinux or musllinux level", options.policy),
              "`wheelworks policies` lists them");
}

// Returns the index of the level that was asked for.
std::optional<std::size_t> check_target(const Policy& policy, const std::optional<Platform>& wanted,
                                        const RepairOptions& options) {
  for (const std::string& expected : {options.architecture, wanted ? wanted->architecture : ""}) {
    if (expected.empty() || expected == policy.architecture) continue;
    throw Error(Fault::step, fmt::format("it is for {}, not for {}", policy.architecture, expected));
  }
  const auto level = wanted ? policy.find_level(wanted->minor) : std::nullopt;
  if (level || (!wanted && !policy.levels.empty())) return level;
  throw Error(
      Fault::input,
      fmt::format("{} does not exist for {}", wanted ? options.policy : "musllinux", policy.architecture),
      "`wheelworks policies` lists the levels");
}

void choose_tags(const Policy& policy, std::optional<std::size_t> wanted, const std::vector<Binary>& repaired,
                 const RepairOptions& options, Decision& decision) {
  const std::size_t loosest = wanted.value_or(policy.levels.size() - 1);
  const std::vector<Limit> limits = find_limits(repaired, policy, options.exclude, options.allow);
  Findings broken;
  for (const Limit& limit : limits) {
    if (limit.level <= loosest) break;
    broken.push_back(limit.finding);
    broken.back().severity = Severity::error;
  }
  throw_if_errors(broken, wanted ? fmt::format("it breaks the policy of {}: ", policy.levels[*wanted].name)
                                 : "it breaks the policy of every level: ");

  // musl has no symbol versions, so nothing in a file shows that an older one would do.
  const bool stays = policy.libc == Libc::musl || (wanted && options.only_policy_tag);
  const std::size_t best = stays ? loosest : best_level(limits);
  decision.tag = policy.tag(best);
  decision.platforms = policy.spellings(best);
  for (const std::string& tag : policy.spellings(wanted.value_or(best))) decision.platforms.push_back(tag);
}

Decision decide_for_platform(const WheelFile& wheel, std::vector<Binary> binaries,
                             const RepairOptions& options) {
  const WheelName& name = wheel.name();
  const std::optional<Platform> wanted = wanted_platform(options);
  const Libc libc = (wanted ? wanted->libc : std::nullopt).value_or(libc_of(name, binaries));
  const Policy policy = Policy::of(libc, architecture_of(name, binaries));
  const std::optional<std::size_t> level = check_target(policy, wanted, options);

  Decision decision{.findings = set_aside_foreign(binaries, policy.architecture, libc, options.source_files)};
  Findings& findings = decision.findings;
  append(findings, check_purity(name, binaries));
  append(findings, check_module_names(wheel, binaries, options.python));
  drop_allowed(findings, options.allow);
  throw_if_errors(findings);
  if (binaries.empty()) {
    findings.push_back(guard_finding("no-native-code", "",
                                     "it is tagged for a platform, but holds no native code",
                                     "look in the build's log for an optional extension that failed",
                                     options.sandbox_folders.empty() ? Severity::warning : Severity::error));
  }
  drop_allowed(findings, options.allow);

  decision.bundle =
      plan_bundle(wheel, binaries, policy, level ? policy.levels[*level] : policy.levels.back(), options);
  append(findings, decision.bundle.findings);
  throw_if_errors(findings);
  std::vector<BundledLibrary*> libraries;
  for (PlannedBinary& binary : decision.bundle.binaries) {
    if (binary.bundled) libraries.push_back(&*binary.bundled);
  }
  find_origins(libraries, options);
  append(findings, check_releases(decision.bundle.libraries()));
  const std::vector<Binary> repaired = transformed(decision.bundle.binaries, &PlannedBinary::after);
  choose_tags(policy, level, repaired, options, decision);
  append(findings,
         check_stacks(repaired, options.allow_executable_stack ? Severity::warning : Severity::error));
  append(findings, check_stable_abi(name, repaired));
  append(findings, check_processor(repaired));
  append(findings, check_excludes(repaired, options.exclude));
  append(findings, check_copies(repaired));
  return decision;
}

Decision decide(const WheelFile& wheel, std::vector<Binary> binaries, const RepairOptions& options) {
  const WheelName& name = wheel.name();
  if (!options.python.empty() && !name.supports(options.python)) {
    throw Error(Fault::step, fmt::format("its tags do not admit {}, for which it was built", options.python),
                "check that the build uses $PYTHON, and leaves no wheel of an earlier build");
  }
  if (!name.is_pure()) return decide_for_platform(wheel, std::move(binaries), options);
  std::erase_if(binaries, [](const Binary& binary) {
    return binary.elf.architecture == nullptr && !binary.is_extension();
  });
  return {.findings = check_purity(name, binaries)};
}

std::string rewritten_wheel_info(const WheelFile& wheel, const WheelName& name, const Bundle& bundle) {
  const std::string text = packaging::with_field(wheel.read_info("WHEEL"), "Tag", name.expanded_tags());
  // The new RPATHs hold only if the wheel's root is installed beside its platlib.
  const auto is_edited = [](const PlannedBinary& binary) { return !binary.edit.empty(); };
  return std::ranges::any_of(bundle.binaries, is_edited)
             ? packaging::with_field(text, "Root-Is-Purelib", {"false"})
             : text;
}

RepairResult repair_file(const WheelFile& wheel, const fs::path& out_dir, const RepairOptions& options) {
  Contents contents = read_contents(wheel, options.threads);
  read_origins(wheel, contents.binaries);
  Decision decision = decide(wheel, std::move(contents.binaries), options);
  append(decision.findings, check_lfs_pointers(contents.lfs_pointers, Severity::error));
  RepairResult result{.tag = decision.tag, .bundled = decision.bundle.libraries()};
  if (!options.sandbox_folders.empty()) {
    find_linked_code(decision.bundle, options, result);
    append(decision.findings, check_built_wheel(wheel, decision.bundle, result.linked, options));
  }
  drop_allowed(decision.findings, options.allow);
  throw_if_errors(decision.findings);

  WheelName name = wheel.name();
  name.platforms = decision.platforms;
  result.path = out_dir / name.file_name();
  if (contains(options.earlier_outputs, result.path)) {
    throw Error(Fault::step, fmt::format("another wheel was already repaired to {}", result.path.native()),
                "give only one of them, or repair them into different folders");
  }
  require_room_for_folder(out_dir, "--out");
  require_own(result.path, is_our_wheel, "--out");
  result.warnings = decision.findings;

  Output output(wheel, contents);
  put_binaries(wheel, decision.bundle, options.strip, output);
  for (auto& [member, text] : describe_contents(wheel, result)) output.put_text(member, std::move(text));
  output.put_text(wheel.info_path("WHEEL"), rewritten_wheel_info(wheel, name, decision.bundle));
  make_folders(out_dir);
  output.write(result.path, {.file_time = options.file_time, .threads = options.threads});
  return result;
}

}  // namespace

RepairResult repair(const fs::path& wheel, const fs::path& out_dir, const RepairOptions& options) {
  return with_context(wheel.filename().native(),
                      [&] { return repair_file(WheelFile(wheel), out_dir, options); });
}

bool is_known_policy(std::string_view policy) {
  const auto platform = Platform::parse(policy);
  if (!platform || !platform->libc) return false;
  // Every level exists for x86_64.
  const std::string architecture = platform->architecture.empty() ? "x86_64" : platform->architecture;
  return elf::find_architecture(architecture) != nullptr &&
         Policy::of(*platform->libc, architecture).find_level(platform->minor).has_value();
}

}  // namespace ww::wheel
