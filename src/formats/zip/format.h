// The constants of the zip format that the reader and the writer share.
#pragma once

#include <cstdint>
#include <string_view>

namespace ww::zip::format {

constexpr std::string_view local_header = "PK\3\4";
constexpr std::string_view directory_entry = "PK\1\2";
constexpr std::string_view end_record = "PK\5\6";
constexpr std::string_view end_record64 = "PK\6\6";
constexpr std::string_view end_locator64 = "PK\6\7";

constexpr std::uint64_t local_header_size = 30;
constexpr std::uint64_t end_record_size = 22;
constexpr std::uint64_t end_record64_size = 56;
constexpr std::uint64_t end_locator64_size = 20;

// A field that holds its largest value says that the real one is in a zip64 record.
constexpr std::uint64_t full16 = 0xffff;
constexpr std::uint64_t full32 = 0xffffffff;
constexpr std::uint64_t zip64_extra = 1;

constexpr std::uint64_t stored = 0;
constexpr std::uint64_t deflated = 8;
constexpr std::uint64_t encrypted_flag = 1;
constexpr std::uint64_t utf8_flag = 0x800;
constexpr std::uint64_t made_on_unix = 3;

}  // namespace ww::zip::format
