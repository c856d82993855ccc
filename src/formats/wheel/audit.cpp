#include "formats/wheel/audit.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/wheel/checks.h"
#include "formats/wheel/lfs.h"
#include "formats/wheel/limits.h"
#include "formats/wheel/processor.h"
#include "formats/wheel/sbom.h"
#include "formats/wheel/target.h"

namespace ww::wheel {
namespace {

struct Verdict {
  std::string tag;
  Findings findings;
  std::vector<Binary> examined;
};

// The oldest level that the name claims on this system.
std::optional<unsigned> claim_on(const Policy& policy, const std::vector<Platform>& claims) {
  std::optional<unsigned> oldest;
  for (const Platform& claim : claims) {
    if (claim.libc != policy.libc || claim.architecture != policy.architecture) continue;
    oldest = std::min(claim.minor, oldest.value_or(claim.minor));
  }
  return oldest;
}

// musl has no symbol versions, so nothing in a file shows that an older one would do: the name is believed.
std::size_t lowest_provable_level(const Policy& policy, std::optional<unsigned> claim) {
  if (policy.libc == Libc::glibc || policy.levels.empty()) return 0;
  return policy.find_level(claim.value_or(0)).value_or(policy.levels.size() - 1);
}

Verdict judge(const Policy& policy, std::vector<Binary> binaries, const std::vector<Platform>& claims,
              const AuditOptions& options) {
  Verdict verdict{.findings = set_aside_foreign(binaries, policy.architecture, policy.libc)};
  const bool runs_here = !contains(verdict.findings, Severity::error, &Finding::severity);
  const std::optional<unsigned> claim = claim_on(policy, claims);
  const std::vector<Limit> limits = find_limits(binaries, policy, options.exclude, options.allow);
  const std::size_t level = std::max(best_level(limits), lowest_provable_level(policy, claim));
  verdict.tag = policy.tag(runs_here ? level : policy.levels.size());

  for (const Limit& limit : limits) {
    const bool breaks_claim = claim && limit.rules_out(policy, *claim);
    if (!breaks_claim && limit.level != level) continue;
    verdict.findings.push_back(limit.finding);
    if (breaks_claim) verdict.findings.back().severity = Severity::error;
  }
  if (claim && (policy.levels.empty() || *claim < policy.levels.front().minor)) {
    verdict.findings.push_back({.kind = "no-such-level",
                                .severity = Severity::error,
                                .message = fmt::format("{} does not exist for {}",
                                                       level_name(policy.libc, *claim), policy.architecture),
                                .hint = "`wheelworks policies` lists the levels"});
  }
  verdict.examined = std::move(binaries);
  return verdict;
}

// A name may claim several systems, as that of a static program for both glibc and musl does.
Findings errors_on_other_systems(const Policy& own, const std::vector<Binary>& binaries,
                                 const std::vector<Platform>& claims, const AuditOptions& options) {
  std::set<std::pair<Libc, std::string>> systems;
  for (const Platform& claim : claims) systems.emplace(claim.libc.value_or(own.libc), claim.architecture);
  systems.erase({own.libc, own.architecture});
  Findings findings;
  for (const auto& [libc, architecture] : systems) {
    append(findings, judge(Policy::of(libc, architecture), binaries, claims, options).findings);
  }
  std::erase_if(findings, [](const Finding& finding) { return finding.severity != Severity::error; });
  return findings;
}

AuditReport audit_file(const fs::path& path, const AuditOptions& options) {
  const WheelFile wheel(path);
  const WheelName& name = wheel.name();
  const std::vector<Platform> claims = claimed_platforms(name);
  Contents contents = read_contents(wheel, options.threads);
  read_origins(wheel, contents.binaries);
  const std::string architecture = architecture_of(name, contents.binaries);

  Verdict verdict{.tag = "any"};
  if (!architecture.empty()) {
    const Policy policy = Policy::of(libc_of(name, contents.binaries), architecture);
    Findings elsewhere = errors_on_other_systems(policy, contents.binaries, claims, options);
    verdict = judge(policy, std::move(contents.binaries), claims, options);
    append(verdict.findings, std::move(elsewhere));
  } else {
    std::ranges::copy_if(contents.binaries, std::back_inserter(verdict.examined), &Binary::is_extension);
  }
  Findings& findings = verdict.findings;
  append(findings, check_purity(name, verdict.examined));
  append(findings, check_module_names(wheel, verdict.examined, ""));
  append(findings, check_stable_abi(name, verdict.examined));
  append(findings, check_processor(verdict.examined));
  append(findings, check_stacks(verdict.examined, Severity::warning));
  append(findings, check_search_paths(verdict.examined));
  append(findings, check_excludes(verdict.examined, options.exclude));
  append(findings, check_copies(verdict.examined));
  append(findings, check_record(wheel, contents));
  append(findings, check_lfs_pointers(contents.lfs_pointers, Severity::warning));
  drop_allowed(findings, options.allow);
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  return {.wheel = path.filename(), .tag = verdict.tag, .findings = std::move(findings)};
}

}  // namespace

AuditReport audit(const fs::path& wheel, const AuditOptions& options) {
  return with_context(wheel.filename().native(), [&] { return audit_file(wheel, options); });
}

}  // namespace ww::wheel
