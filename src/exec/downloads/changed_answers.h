// Finds a URL whose pin a script has got round by sending a header with a new value, such as a timestamp.
#pragma once

#include <optional>

#include "model/lock/downloads.h"

namespace ww::downloads {

// Nobody can tell whether an unknown header chose another answer, or the server has changed. So this gives
// the key of a pin in `offered` that an attempt did not use, if that attempt asked for its URL anew, with
// other such headers, and got what no pin of the URL has.
std::optional<lock::Key> pin_with_changed_answer(const lock::Lock& offered, const lock::Lock& used);

}  // namespace ww::downloads
