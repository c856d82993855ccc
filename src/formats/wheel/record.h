// RECORD: the list of a wheel's files with their digests, in CSV.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "core/base/digest.h"

namespace ww::wheel {

struct RecordRow {
  std::string path;
  std::string hash;  // "sha256=" and unpadded URL-safe base64; empty for RECORD itself
  std::string size;

  static RecordRow of(std::string path, const Digest& digest, std::uint64_t size);
  std::string to_csv() const;

  bool operator==(const RecordRow&) const = default;
};

void for_each_record_row(std::string_view text, const std::function<void(const RecordRow&)>& visit);

}  // namespace ww::wheel
