// References to environment variables, written $NAME or ${NAME} as in a shell.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace ww {

// Takes "NAME" or "{NAME}" from the front of `rest`, which follows a $. Anything else stays in `rest`.
std::optional<std::string> take_variable_name(std::string_view& rest);

// Names that `known` lacks, such as the linker's $ORIGIN, stay as they are.
std::string expand_variables(std::string_view text, const std::map<std::string, std::string>& known);

}  // namespace ww
