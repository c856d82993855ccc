#include "formats/wheel/limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "core/base/text.h"
#include "formats/wheel/links.h"

namespace ww::wheel {
namespace {

// Far more than a real file has. A damaged one could otherwise fill the memory with messages.
constexpr std::size_t most_of_one_file = 200;

std::string cure_for_version(std::string_view version, bool any_level_allows) {
  if (version == "GLIBC_ABI_DT_RELR") return "link without -z pack-relative-relocs";
  if (version == "GLIBC_PRIVATE") {
    return "only glibc's own libraries may use these symbols: link without the file, or exclude it";
  }
  const std::string or_tag = any_level_allows ? ", or choose a newer tag" : "";
  if (version.starts_with("GLIBCXX_") || version.starts_with("CXXABI_") || version.starts_with("GCC_")) {
    return "build it from source with the image's own compiler, or take an older release of it" + or_tag;
  }
  if (version.starts_with("GLIBC_")) return "build the file in an image with an older glibc" + or_tag;
  return "link that library statically, or build against an older one" + or_tag;
}

class LimitFinder {
 public:
  LimitFinder(const std::vector<Binary>& binaries, const Policy& policy,
              const std::vector<std::string>& exclude)
      : links_(binaries), policy_(policy), exclude_(exclude) {}

  std::vector<Limit> examine(const Binary& binary, bool allows_newer_processors) {
    for (const elf::VersionNeed& need : binary.elf.versions) examine_version(binary, need);
    for (const std::string& library : std::set(binary.elf.needed.begin(), binary.elf.needed.end())) {
      if (is_loader(library) || is_excluded(library, exclude_)) continue;
      if (links_.reachable(binary, library) == nullptr) examine_library(binary, library);
      examine_banned_symbols(binary, library);
    }
    examine_python_symbols(binary);
    if (binary.elf.x86_64_level > 1 && !allows_newer_processors) {
      add(binary, never(),
          {.kind = "isa",
           .message = fmt::format("needs an x86-64-v{} processor", binary.elf.x86_64_level),
           .hint = accept_hint("native-cpu", "compile with -march=x86-64")});
    }
    std::ranges::stable_sort(limits_, std::greater(), &Limit::level);
    limits_.resize(std::min(limits_.size(), most_of_one_file));
    return std::exchange(limits_, {});
  }

 private:
  std::size_t never() const { return policy_.levels.size(); }

  std::size_t first_level(const std::function<bool(const Level&)>& allows) const {
    return static_cast<std::size_t>(std::ranges::find_if(policy_.levels, allows) - policy_.levels.begin());
  }

  void add(const Binary& binary, std::size_t level, Finding finding) {
    if (level == 0) return;
    finding.severity = Severity::note;
    finding.file = binary.member;
    finding.origin = binary.origin;
    finding.best_tag = policy_.tag(level);
    finding.message = fmt::format(
        "{} {}, which {}", binary.title(), finding.message,
        level == never() ? "no portable tag allows" : "takes " + policy_.levels[level].name + " or later");
    limits_.push_back({level, std::move(finding)});
  }

  void examine_version(const Binary& binary, const elf::VersionNeed& need) {
    if (is_loader(need.library) || !policy_.governs(need.version)) return;
    const std::size_t level =
        first_level([&](const Level& each) { return each.versions.contains(need.version); });
    if (level == 0) return;
    std::vector<std::string> symbols = need.symbols;
    std::ranges::sort(symbols);
    add(binary, level,
        {.kind = "version",
         .message = fmt::format("needs {} of {}{}", need.version, need.library,
                                symbols.empty() ? "" : " for " + list_some(symbols)),
         .hint = cure_for_version(need.version, level != never()),
         .library = need.library,
         .version = need.version,
         .symbols = symbols});
  }

  void examine_library(const Binary& binary, const std::string& library) {
    std::string hint = "bundle it with `wheelworks repair`, or exclude it if users install it themselves";
    if (is_libpython(library)) hint = "link without -lpython; `wheelworks repair` removes it from extensions";
    add(binary, first_level([&](const Level& each) { return each.libraries.contains(library); }),
        {.kind = "library",
         .message = fmt::format("needs {} from outside the wheel", library),
         .hint = hint,
         .library = library});
  }

  void examine_banned_symbols(const Binary& binary, const std::string& library) {
    const auto bans = [&](const Level& level, const std::string& symbol) {
      const auto banned = level.banned_symbols.find(library);
      return banned != level.banned_symbols.end() && banned->second.contains(symbol);
    };
    if (!policy_.levels.front().banned_symbols.contains(library)) return;
    for (const std::string& symbol : binary.elf.required_symbols) {
      if (!bans(policy_.levels.front(), symbol)) continue;
      add(binary, first_level([&](const Level& each) { return !bans(each, symbol); }),
          {.kind = "symbol",
           .message = fmt::format("needs {} of {}", symbol, library),
           .hint = "not every system's copy of that library has the symbol: avoid it, or link statically",
           .library = library,
           .symbols = {symbol}});
    }
  }

  void examine_python_symbols(const Binary& binary) {
    for (const std::string& symbol : binary.elf.required_symbols) {
      if (!symbol.starts_with("PyFPE_") && !symbol.starts_with("PyUnicodeUCS2_")) continue;
      add(binary, never(),
          {.kind = "symbol",
           .message = fmt::format("needs {} of Python", symbol),
           .hint = "build with a Python that was configured without --with-fpectl and narrow Unicode",
           .symbols = {symbol}});
    }
  }

  Links links_;
  const Policy& policy_;
  const std::vector<std::string>& exclude_;
  std::vector<Limit> limits_;
};

}  // namespace

bool Limit::rules_out(const Policy& policy, unsigned minor) const {
  // PEP 600 lets a tag name any glibc. Where the table has no such level, glibc's own numbering decides.
  constexpr std::string_view glibc = "GLIBC_2.";
  if (!policy.find_level(minor) && finding.version.starts_with(glibc)) {
    if (const auto needed = parse_unsigned(finding.version.substr(glibc.size()))) return *needed > minor;
  }
  return level == policy.levels.size() || policy.levels[level].minor > minor;
}

std::vector<Limit> find_limits(const std::vector<Binary>& binaries, const Policy& policy,
                               const std::vector<std::string>& exclude,
                               const std::set<std::string>& allowed_guards) {
  if (policy.levels.empty()) return {};
  LimitFinder finder(binaries, policy, exclude);
  std::vector<Limit> limits;
  for (const Binary& binary : binaries)
    append(limits, finder.examine(binary, allowed_guards.contains("native-cpu")));
  std::ranges::stable_sort(limits, std::greater(), &Limit::level);
  return limits;
}

}  // namespace ww::wheel
