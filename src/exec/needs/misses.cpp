#include "exec/needs/misses.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <array>

#include "core/base/file.h"
#include "core/base/text.h"

namespace ww::needs {
namespace {

using Kind = Miss::Kind;

struct Wording {
  // NAME stands for the name.
  Wording(Kind what, const std::string& text)
      : kind(what), pattern(replace_all(text, "NAME", R"((\w[\w./+-]*))"), RE2::Latin1) {}

  Kind kind;
  RE2 pattern;
};

}  // namespace

std::string Miss::describe() const {
  const std::array words{"the header {}",        "the library -l{}", "the pkg-config module {}",
                         "the CMake package {}", "the command {}",   "the system package {}"};
  return fmt::format(fmt::runtime(words.at(static_cast<std::size_t>(kind))), name);
}

bool Miss::is_met_by(const std::string& path) const {
  const std::string file = fs::path(path).filename();
  switch (kind) {
    case Kind::header:
      return path.starts_with("include/") && path.ends_with('/' + name);
    case Kind::library:
      return path == "lib/lib" + name + ".so" || path == "lib/lib" + name + ".a";
    case Kind::module:
      return path == "lib/pkgconfig/" + name + ".pc" || path == "share/pkgconfig/" + name + ".pc";
    case Kind::cmake_package:
      return file == name + "Config.cmake" || file == to_lower(name) + "-config.cmake";
    case Kind::command:
      return path == "bin/" + name;
    case Kind::system_package:
      return path.starts_with(is_tool() ? "bin/" : "include/");
  }
  return false;
}

std::vector<std::string> Miss::name_parts() const {
  if (kind == Kind::system_package) return {core_of_package(name)};
  // "libsasl2-config" and "gtk+-3.0" come down to "sasl" and "gtk".
  static const RE2 plain(R"((?:lib)?(.+?)(?:[-_]config|[-_]c|\+*[-_]?[\d.]+|\.h\w*|\++)*)", RE2::Latin1);
  std::vector<std::string> parts;
  const auto add = [&](const std::string& part) {
    if (part.size() >= 3 && !contains(parts, part)) parts.push_back(part);
  };
  for (const std::string& each : split(to_lower(name), '/')) {
    std::string part;
    RE2::FullMatch(each, plain, &part);
    add(part);
    add(part.substr(0, part.find_first_of("-_.")));
  }
  return parts;
}

bool Miss::is_tool() const {
  if (kind == Kind::system_package) return core_of_package(name) == to_lower(name);
  return kind == Kind::command && !name.ends_with("config");
}

std::string core_of_package(const std::string& name) {
  static const RE2 plain(R"((?:xorg-)?(?:lib)?(.+?)(?:-devel|-dev|-static)?)", RE2::Latin1);
  std::string core;
  RE2::FullMatch(to_lower(name), plain, &core);
  return core;
}

std::optional<Miss> miss_in(const std::string& line) {
  // Most lines are long commands, which this one pattern rules out quickly.
  static const RE2 sign(
      R"((?i)found|find|no such file|locate|non-zero|provided by|system library|lookup for)", RE2::Latin1);
  if (!RE2::PartialMatch(line, sign)) return std::nullopt;
  static const std::array wordings{
      Wording(Kind::header, R"(fatal error: '?NAME(?:: No such file|' file not found))"),
      Wording(Kind::library, R"((?:cannot find|unable to find library) -lNAME)"),
      Wording(Kind::module, R"(No package 'NAME' found)"),
      Wording(Kind::module, R"(Package '?NAME'?(?:, required by .*,| was) not found)"),
      Wording(Kind::module, R"(ERROR: Dependency (?:lookup for )?['"]?NAME['"]? (?:not found|with method))"),
      Wording(Kind::module, R"(PackageNotFoundError: NAME not found)"),
      Wording(Kind::module, R"(pkg-config[ ',]+(?:--[\w=.-]+[ ',]+)+NAME.* returned non-zero)"),
      Wording(Kind::module, R"(The system library `NAME` required by crate)"),
      Wording(Kind::cmake_package, R"(package configuration file provided by "NAME")"),
      Wording(Kind::command, R"(([\w.+-]+): (?i:command not found))"),
      Wording(Kind::command, R"(No such file or directory: '([\w+-]+)')"),
      Wording(Kind::command, R"((?i)(?:not|n't|unable to) (?:find|locate) (\w+[-_]config)\b)"),
  };
  for (const Wording& wording : wordings) {
    if (std::string name; RE2::PartialMatch(line, wording.pattern, &name)) return Miss{wording.kind, name};
  }
  return std::nullopt;
}

std::vector<std::string> words_of_complaint(const std::string& line) {
  static const RE2 misses(
      R"((?i)not (be )?found|(could ?n[o']t|can ?not|can't|unable to|failed to) (find|locate))"
      R"(|no such file|no package|is (required|needed|missing)|not installed|must be installed)"
      R"(|make sure .* installed|unknown compiler|not a git command|provided by|no cmake_\w+_compiler)",
      RE2::Latin1);
  static const RE2 is_probe(R"(^\s*(-- |checking |(?i:warning)\b)| found: NO)", RE2::Latin1);
  static const RE2 word(R"(([\w/+-]+(?:\.[\w+-]+)*))", RE2::Latin1);
  if (!RE2::PartialMatch(line, misses) || RE2::PartialMatch(line, is_probe)) return {};
  std::vector<std::string> words;
  re2::StringPiece rest(line);
  for (std::string each; RE2::FindAndConsume(&rest, word, &each);) words.push_back(each);
  return words;
}

}  // namespace ww::needs
