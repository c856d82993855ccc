#include "core/base/error.h"

#include <fmt/core.h>

#include <cerrno>
#include <new>
#include <system_error>

namespace ww {

Error error_of_system(int code, std::string message) {
  if (code != ENOSPC && code != EDQUOT)
    return Error(Fault::surroundings, std::move(message))
        .about(code == ENOMEM ? Topic::memory : Topic::other);
  const char* const hint = "free some space on that disk; `wheelworks cache gc` trims the cache";
  return Error(Fault::surroundings, std::move(message), hint).about(Topic::disk);
}

int exit_code_for(Fault fault) {
  if (fault == Fault::step) return 1;
  return fault == Fault::input ? 2 : 3;
}

void Error::add_context(std::string_view context) {
  message_ = fmt::format("{}: {}", context, message_);
}

Error Error::about(Topic subject) const {
  Error error = *this;
  error.topic = subject;
  return error;
}

void throw_errno(std::string_view action, std::string_view subject) {
  const int code = errno;
  const std::string reason = std::generic_category().message(code);
  throw error_of_system(code, fmt::format("cannot {} {}: {}", action, subject, reason));
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::system_error& error) {
    return error_of_system(error.code().value(), error.what());
  } catch (const std::bad_alloc&) {
    return error_of_system(ENOMEM, "out of memory");
  } catch (const std::exception& error) {
    return {Fault::surroundings, fmt::format("internal error: {}", error.what()),
            "this is a bug in wheelworks; please report it"};
  }
}

}  // namespace ww
