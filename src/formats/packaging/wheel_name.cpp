#include "formats/packaging/wheel_name.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"

namespace ww::packaging {
namespace {

bool is_name_letter(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return (byte < 0x80 && std::isalnum(byte) != 0) || contains("._+!", {&letter, 1});
}

bool is_valid_part(const std::string& part) {
  return !part.empty() && !part.starts_with('.') && !part.ends_with('.') && !contains(part, "..") &&
         std::ranges::all_of(part, is_name_letter);
}

std::vector<std::string> sorted_set(const std::vector<std::string>& tags) {
  const std::set<std::string> distinct(tags.begin(), tags.end());
  return {distinct.begin(), distinct.end()};
}

bool admits(std::string_view python_tag, std::string_view abi, std::string_view python) {
  const bool free_threaded = python.ends_with('t');
  const std::string_view version = python.substr(0, python.size() - (free_threaded ? 1 : 0));
  const auto at_most_ours = [&](std::string_view prefix) {
    const auto minor = python_tag.starts_with(prefix) ? parse_unsigned(python_tag.substr(3)) : std::nullopt;
    return minor && minor <= parse_unsigned(version.substr(3));
  };
  if (abi == "none") return python_tag == "py3" || python_tag == version || at_most_ours("py3");
  if (python.starts_with("pp")) return python_tag == version && abi.starts_with("pypy");
  if (python.starts_with("gp")) return python_tag == "graalpy" + std::string(version.substr(2));
  if (abi == (free_threaded ? "abi3t" : "abi3")) return at_most_ours("cp3");
  return python_tag == version && abi == python;
}

}  // namespace

WheelName WheelName::parse(std::string_view file_name) {
  constexpr std::string_view suffix = ".whl";
  std::vector<std::string> parts;
  if (file_name.ends_with(suffix)) parts = split(file_name.substr(0, file_name.size() - suffix.size()), '-');
  const std::size_t count = parts.size();
  if ((count != 5 && count != 6) || !std::ranges::all_of(parts, is_valid_part)) {
    throw Error(Fault::input, fmt::format("\"{}\" is not the file name of a wheel", file_name),
                "a wheel is named like demo-1.0-cp312-cp312-linux_x86_64.whl");
  }
  return {.distribution = parts[0],
          .version = parts[1],
          .build = count == 6 ? parts[2] : "",
          .pythons = sorted_set(split(parts[count - 3], '.')),
          .abis = sorted_set(split(parts[count - 2], '.')),
          .platforms = sorted_set(split(parts[count - 1], '.'))};
}

std::string WheelName::file_name() const {
  return fmt::format("{}-{}-{}{}-{}-{}.whl", distribution, version, build.empty() ? "" : build + "-",
                     join(sorted_set(pythons), "."), join(sorted_set(abis), "."),
                     join(sorted_set(platforms), "."));
}

std::vector<std::string> WheelName::expanded_tags() const {
  std::vector<std::string> tags;
  for (const std::string& python : pythons) {
    for (const std::string& abi : abis) {
      for (const std::string& platform : platforms) tags.push_back(join({python, abi, platform}, "-"));
    }
  }
  return sorted_set(tags);
}

bool WheelName::is_pure() const {
  return contains(platforms, "any");
}

bool WheelName::is_abi3() const {
  return std::ranges::any_of(abis, [](const std::string& abi) { return abi.starts_with("abi3"); });
}

bool WheelName::supports(std::string_view python) const {
  return std::ranges::any_of(pythons, [&](const std::string& python_tag) {
    return std::ranges::any_of(abis, [&](const std::string& abi) { return admits(python_tag, abi, python); });
  });
}

}  // namespace ww::packaging
