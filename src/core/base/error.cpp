#include "core/base/error.h"

#include <fmt/core.h>

#include <cerrno>
#include <new>
#include <system_error>

namespace ww {
namespace {

std::string hint_for(int code) {
  if (code == ENOSPC || code == EDQUOT) {
    return "free some space on that disk; `wheelworks cache gc` trims the cache";
  }
  return {};
}

}  // namespace

int exit_code_for(Fault fault) {
  if (fault == Fault::step) return 1;
  return fault == Fault::input ? 2 : 3;
}

void Error::add_context(std::string_view context) {
  message_ = fmt::format("{}: {}", context, message_);
}

void throw_errno(std::string_view action, std::string_view subject) {
  const int code = errno;
  throw Error(Fault::surroundings,
              fmt::format("cannot {} {}: {}", action, subject, std::generic_category().message(code)),
              hint_for(code));
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::system_error& error) {
    return {Fault::surroundings, error.what(), hint_for(error.code().value())};
  } catch (const std::bad_alloc&) {
    return {Fault::surroundings, "out of memory"};
  } catch (const std::exception& error) {
    return {Fault::surroundings, fmt::format("internal error: {}", error.what()),
            "this is a bug in wheelworks; please report it"};
  }
}

}  // namespace ww
