// Sizes, durations and dates as people write and read them.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ww {

// "512", "200M", "1.5GiB" (powers of 1024), "100MB" (powers of 1000).
std::optional<std::uint64_t> parse_size(std::string_view text);
// "90s", "10m", "1h30m", "7d", "250ms". A unit is required.
std::optional<std::chrono::duration<double>> parse_duration(std::string_view text);

// "812 B", "23.4 KiB".
std::string format_size(std::uint64_t bytes);
// "0.42s", "3m05s", "2h10m".
std::string format_duration(std::chrono::duration<double> duration);
// `pattern` is strftime's.
std::string format_utc(std::int64_t unix_time, const char* pattern);

}  // namespace ww
