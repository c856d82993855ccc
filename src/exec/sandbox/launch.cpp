#include "exec/sandbox/launch.h"

#include <unistd.h>

#include <csignal>

#include "exec/sandbox/certificates.h"

namespace ww::sandbox {

Environment full_environment(const Command& command, const std::string& certificates) {
  Environment env = command.secrets;
  env.insert(command.env.begin(), command.env.end());
  if (!command.certificates.empty()) name_certificates(env, certificates);
  return env;
}

void decode_signal(ProcessResult& result) {
  const int number = result.exit_code - 128;
  if (number >= 1 && number <= SIGSYS) result.signal = number;
}

ProcessSpec controlled_process(std::vector<std::string> argv, const RunControl& control, std::string& head) {
  const ByteSink output = [&](std::string_view piece) {
    constexpr std::size_t kept = 2048;
    head += piece.substr(0, kept - head.size());
    if (control.output) control.output(piece);
  };
  return {.argv = std::move(argv),
          .output = control.interactive ? ByteSink() : output,
          .interactive = control.interactive,
          .timeout = control.timeout,
          .idle_timeout = control.idle_timeout,
          .cancel = control.cancel};
}

}  // namespace ww::sandbox
