// Normalises and checks a file's bytes before they are read as YAML.
#pragma once

#include <optional>

#include "core/base/diagnostic.h"

namespace ww::yaml {

// Drops a byte-order mark and ends every line with LF.
std::string normalise_text(std::string text);

// The first reason not to give `source` to the parser: its encoding, a merge conflict.
std::optional<Diagnostic> find_unreadable_text(const std::shared_ptr<const SourceText>& source);

Location location_at(const std::shared_ptr<const SourceText>& source, std::size_t offset, int length = 1);

}  // namespace ww::yaml
