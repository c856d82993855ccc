// The one exception type. It gathers context on its way up and is caught in the worker and in main.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace ww {

// Whose fault it is, which decides the exit code and the recap's column.
enum class Fault : std::uint8_t {
  step,           // the work itself failed: exit 1
  input,          // a bad command line, recipe or input file: exit 2
  surroundings,   // a full disk, a missing program: exit 3
  unreachable,    // no mirror had a file, or no sandbox started: exit 3
  damaged_cache,  // an entry was found damaged and dropped; running again rebuilds it
  cancelled,
};

int exit_code_for(Fault fault);

// What a failure is about. Reports choose a cause's kind by this, so that no message's wording matters.
enum class Topic : std::uint8_t {
  other,
  disk,       // it is full
  memory,     // it ran out
  sandbox,    // none could be started, which is no fault of the network
  policy,     // what was built is refused
  swallowed,  // likewise, for an error that the script went past and that only its log shows
};

class Error : public std::exception {
 public:
  // `message` says what went wrong and where; `hint` says what to do about it.
  Error(Fault fault, std::string message, std::string hint = {})
      : fault_(fault), message_(std::move(message)), hint_(std::move(hint)) {}

  const char* what() const noexcept override { return message_.c_str(); }
  Fault fault() const { return fault_; }
  const std::string& message() const { return message_; }
  const std::string& hint() const { return hint_; }

  void add_context(std::string_view context);
  void add_hint_if_none(std::string_view hint) {
    if (hint_.empty()) hint_ = hint;
  }
  // The same error with a topic.
  Error about(Topic subject) const;

  Topic topic = Topic::other;
  std::string guard;  // the name of the check that refused something, if one did

 private:
  Fault fault_;
  std::string message_;
  std::string hint_;
};

// The error for a failed system call whose errno was `code`. A full disk gets its topic and its cure.
Error error_of_system(int code, std::string message);

// Throws "cannot <action> <subject>: <errno's text>" as a fault of the surroundings.
[[noreturn]] void throw_errno(std::string_view action, std::string_view subject);

// The exception being handled, as an Error. Call only inside a catch block.
Error current_error();

// Runs `action`, and returns the Error of this `fault` if it throws one. Any other exception passes.
template <class Action>
std::optional<Error> catch_fault(Fault fault, Action&& action) try {
  std::forward<Action>(action)();
  return std::nullopt;
} catch (const Error& error) {
  if (error.fault() != fault) throw;
  return error;
}

// Runs `action`, and puts "<context>: " before the message of any Error that it throws.
template <class Action>
decltype(auto) with_context(std::string_view context, Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (Error& error) {
    error.add_context(context);
    throw;
  }
}

}  // namespace ww
