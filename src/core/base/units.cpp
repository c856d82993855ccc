#include "core/base/units.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
#include <map>

#include "core/base/text.h"

namespace ww {
namespace {

using Scales = std::map<std::string, double>;

// Reads a number and its unit from the front of `text`.
std::optional<double> take_quantity(std::string_view& text, const Scales& scales) {
  constexpr std::string_view digits = "0123456789.";
  const std::string_view number = text.substr(0, text.find_first_not_of(digits));
  text.remove_prefix(number.size());
  const std::string_view unit = text.substr(0, text.find_first_of(digits));
  text.remove_prefix(unit.size());

  double value = 0;

  const auto [stop, error] = std::from_chars(number.begin(), number.end(), value);
  const auto scale = scales.find(to_lower(trim(unit)));
  if (error != std::errc{} || stop != number.end() || scale == scales.end()) return std::nullopt;
  return value * scale->second;
}

}  // namespace

std::optional<std::uint64_t> parse_size(std::string_view text) {
  static const Scales scales{{"", 1},         {"b", 1},        {"k", 0x1p10},   {"kib", 0x1p10},
                             {"kb", 1e3},     {"m", 0x1p20},   {"mib", 0x1p20}, {"mb", 1e6},
                             {"g", 0x1p30},   {"gib", 0x1p30}, {"gb", 1e9},     {"t", 0x1p40},
                             {"tib", 0x1p40}, {"tb", 1e12}};
  text = trim(text);
  const std::optional<double> bytes = take_quantity(text, scales);
  if (!bytes || !text.empty() || *bytes > 0x1p62) return std::nullopt;
  return static_cast<std::uint64_t>(*bytes);
}

std::optional<std::chrono::duration<double>> parse_duration(std::string_view text) {
  static const Scales scales{{"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  constexpr double century = 100 * 365 * 86400.0;
  text = trim(text);
  if (text.empty()) return std::nullopt;
  double total = 0;
  while (!text.empty()) {
    const std::optional<double> seconds = take_quantity(text, scales);
    if (!seconds) return std::nullopt;
    total += *seconds;
  }
  if (total > century) return std::nullopt;
  return std::chrono::duration<double>(total);
}

std::string format_size(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array<std::string_view, 4> units{"KiB", "MiB", "GiB", "TiB"};
  double value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; value >= 1024 && unit + 1 < units.size(); ++unit) value /= 1024;
  return fmt::format("{:.1f} {}", value, units[unit]);
}

std::string format_duration(std::chrono::duration<double> duration) {
  const long seconds = std::lround(duration.count());
  if (seconds < 60) return fmt::format("{:.2f}s", duration.count());
  if (seconds < 3600) return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
  return fmt::format("{}h{:02}m", seconds / 3600, seconds / 60 % 60);
}

std::string format_utc(std::int64_t unix_time, const char* pattern) {
  const std::time_t time = unix_time;
  std::tm parts{};
  ::gmtime_r(&time, &parts);
  std::array<char, 128> text{};
  return {text.data(), std::strftime(text.data(), text.size(), pattern, &parts)};
}

}  // namespace ww
