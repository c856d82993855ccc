#include "formats/packaging/version.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <algorithm>
#include <array>
#include <map>
#include "core/base/text.h"

namespace ww::packaging {
namespace {

std::optional<std::uint64_t> number_after(const std::string& word, const std::string& digits) {
  return word.empty() ? std::nullopt : std::optional(parse_unsigned(digits).value_or(0));
}

auto order_of(const Version& version) {
  std::vector<std::uint64_t> release = version.release;
  while (!release.empty() && release.back() == 0) release.pop_back();
  // 1.dev0 comes before 1a0, and 1 after 1rc0.
  const auto stage = version.pre.value_or(std::pair(version.dev && !version.post ? "" : "z", 0));
  std::vector<std::pair<std::optional<std::uint64_t>, std::string>> local;
  for (const std::string& part : split(version.local, '.'))
    local.emplace_back(parse_unsigned(part), parse_unsigned(part) ? "" : part);
  return std::tuple(version.epoch, release, stage, version.post, version.dev.value_or(UINT64_MAX), local);
}

bool begins_with(Version version, const Version& start, std::size_t count) {
  version.release.resize(count);
  return version.epoch == start.epoch &&
         std::equal(version.release.begin(), version.release.end(), start.release.begin());
}

bool satisfies_one(const Version& version, std::string_view specifier) {
  const std::string_view relation = specifier.substr(0, specifier.find_first_not_of("<>=!~"));
  const std::string_view text = trim(specifier.substr(relation.size()));
  const bool is_prefix = text.ends_with(".*");
  const std::optional<Version> bound = Version::parse(text.substr(0, text.size() - (is_prefix ? 2 : 0)));
  if (!bound) return true;
  const bool is_equal = is_prefix ? begins_with(version, *bound, bound->release.size()) : version == *bound;
  if (relation == "===") return version.text() == text;
  if (relation == "==" || relation == "!=") return is_equal == (relation == "==");
  if (relation == "~=") return version >= *bound && begins_with(version, *bound, bound->release.size() - 1);
  if (relation.ends_with('=') && version == *bound) return true;
  return relation.starts_with('<') ? version < *bound : relation.empty() || version > *bound;
}

// As a recipe writes it before the version.
std::string_view name_of_implementation(std::string_view tag) {
  return tag.starts_with("pp") ? "pypy" : tag.starts_with("gp") ? "graalpy" : "";
}

}  // namespace

std::optional<Version> Version::parse(std::string_view text) {
  static const RE2 form(
      R"(v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?)"
      R"((?:-(\d+)|[-_.]?(post|rev|r)[-_.]?(\d*))?(?:[-_.]?(dev)[-_.]?(\d*))?(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?)");
  std::array<std::string, 9> parts;
  auto& [epoch, release, stage, serial, bare_post, post_word, post, dev_word, dev] = parts;
  Version version;
  if (!RE2::FullMatch(to_lower(trim(text)), form, &epoch, &release, &stage, &serial, &bare_post, &post_word,
                      &post, &dev_word, &dev, &version.local))
    return std::nullopt;
  version.epoch = parse_unsigned(epoch).value_or(0);
  for (const std::string& number : split(release, '.'))
    version.release.push_back(parse_unsigned(number).value_or(UINT64_MAX));
  if (!stage.empty())
    version.pre.emplace(stage[0] <= 'b' ? stage.substr(0, 1) : "rc", parse_unsigned(serial).value_or(0));
  version.post = number_after(bare_post + post_word, bare_post + post);
  version.dev = number_after(dev_word, dev);
  RE2::GlobalReplace(&version.local, "[-_]", ".");
  RE2::GlobalReplace(&version.local, R"(\b0+(\d+)\b)", R"(\1)");
  return version;
}

std::string Version::text() const {
  std::string text = epoch == 0 ? "" : fmt::format("{}!", epoch);
  for (std::size_t i = 0; i < release.size(); ++i) text += fmt::format("{}{}", i == 0 ? "" : ".", release[i]);
  if (pre) text += fmt::format("{}{}", pre->first, pre->second);
  if (post) text += fmt::format(".post{}", *post);
  if (dev) text += fmt::format(".dev{}", *dev);
  return join_names({text, local}, "+");
}

std::strong_ordering Version::operator<=>(const Version& other) const {
  return order_of(*this) <=> order_of(other);
}

bool satisfies(const Version& release, std::string_view specifiers) {
  return std::ranges::all_of(split(specifiers, ','),
                             [&](const std::string& each) { return satisfies_one(release, trim(each)); });
}

std::optional<Interpreter> Interpreter::parse(std::string_view text) {
  static const RE2 form(R"((|pypy|graalpy)3\.([1-9]\d?)(t?))");
  static const std::map<unsigned, std::string> graalpy_releases{{11, "242"}, {12, "250"}, {13, "253"}};
  Interpreter python;
  std::string name;
  std::string threading;
  if (!RE2::FullMatch(std::string(text), form, &name, &python.minor, &threading)) return std::nullopt;
  python.free_threaded = !threading.empty();
  if (name.empty()) return python;
  python.implementation = name.front() + std::string("p");
  python.abi_release = python.is_graalpy() ? value_or(graalpy_releases, python.minor) : "pp73";
  return python.free_threaded ? std::nullopt : std::optional(python);
}

std::optional<Interpreter> Interpreter::of_tag(std::string_view tag) {
  if (!matches_glob("[cpg]p3*", std::string(tag))) return std::nullopt;
  return parse(fmt::format("{}3.{}", name_of_implementation(tag), tag.substr(3)));
}

std::string Interpreter::version() const {
  return fmt::format("{}3.{}{}", name_of_implementation(implementation), minor, free_threaded ? "t" : "");
}

std::string Interpreter::tag() const {
  return fmt::format("{}3{}{}", implementation, minor, free_threaded ? "t" : "");
}

std::string Interpreter::python_tag() const {
  return fmt::format("{}3{}", is_graalpy() ? "graalpy" : implementation, minor);
}

std::string Interpreter::abi() const {
  if (is_graalpy()) return fmt::format("graalpy{}_3{}_native", abi_release, minor);
  return is_cpython() ? tag() : fmt::format("pypy3{}_{}", minor, abi_release);
}

std::string Interpreter::identifier() const {
  return is_graalpy() ? tag() + '_' + abi_release : tag();
}

bool Interpreter::is_admitted_by(std::string_view requires_python) const {
  std::uint64_t patch = 999;
  RE2::PartialMatch(std::string(requires_python), fmt::format(R"(==\s*3\.{}\.(\d+))", minor), &patch);
  return satisfies({.release = {3, minor, patch}}, requires_python);
}

}  // namespace ww::packaging
