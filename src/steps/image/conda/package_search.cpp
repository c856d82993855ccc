#include "steps/image/conda/package_search.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "steps/image/conda/package.h"

namespace ww::image {
namespace {

constexpr std::size_t most_candidates = 6;  // for one part of a name
constexpr std::uint64_t largest_candidate = std::uint64_t{150} << 20U;

// Packages of other languages only wrap a library, and a compiler's packages would clash with the image's.
bool is_candidate(const Micromamba::Offer& offer, const needs::Miss& miss) {
  // No file shows that a package is the one that was asked for, so there only its very name will do.
  if (miss.kind == needs::Miss::Kind::system_package &&
      needs::core_of_package(offer.file.name) != needs::core_of_package(miss.name))
    return false;
  return offer.size <= largest_candidate && (miss.is_tool() || !offer.is_for_python) &&
         !matches_any(offer.file.name, {"r-*", "perl-*", "rb-*", "ros-*", "*_linux-*", "*-cos[0-9]*",
                                        "*-conda-*", "*-static"});
}

// The fewer letters it has beside `part` and the usual additions, the likelier it is.
std::size_t distance(const std::string& package, const std::string& part) {
  std::string rest = replace_all(package, part, "");
  for (const char* usual : {"xorg-", "lib", "-devel", "-dev", "-cpp", "-c"})
    rest = replace_all(rest, usual, "");
  return (rest.size() * 100) + package.size();
}

}  // namespace

std::optional<std::string> find_package_with(const needs::Miss& miss, const Micromamba& micromamba,
                                             const Part& part, const AssemblyContext& assembly) {
  std::set<std::string> tried;
  for (const std::string& name : miss.name_parts()) {
    std::vector<Micromamba::Offer> offers = micromamba.search(part, '*' + replace_all(name, "_", "*") + '*');
    std::erase_if(offers, [&](const auto& offer) {
      return !is_candidate(offer, miss) || tried.contains(offer.file.name);
    });
    std::ranges::stable_sort(offers, {}, [&](const auto& offer) { return distance(offer.file.name, name); });
    offers.resize(std::min(offers.size(), most_candidates));
    for (const Micromamba::Offer& offer : offers) {
      tried.insert(offer.file.name);
      micromamba.download(part, {offer.file});
      const std::vector<std::string> paths = describe_package(assembly, offer.file.sha256).paths;
      const bool has_it =
          std::ranges::any_of(paths, [&](const std::string& path) { return miss.is_met_by(path); });
      assembly.note(
          fmt::format("conda-forge's {} {} {}", offer.file.name, has_it ? "has" : "lacks", miss.describe()));
      if (has_it) return offer.file.name;
    }
  }
  return std::nullopt;
}

}  // namespace ww::image
