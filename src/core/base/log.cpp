#include "core/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <cstdio>

namespace ww {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance("wheelworks", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  return instance;
}

void write_now(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

}  // namespace

void enable_debug_log() {
  logger().set_pattern("%T.%e [%t] %v");
  logger().set_level(spdlog::level::debug);
}

void log_debug(std::string_view message) noexcept {
  logger().log(spdlog::level::debug, spdlog::string_view_t(message.data(), message.size()));
}

void try_or_log(const std::function<void()>& action) noexcept try {
  action();
} catch (const std::exception& error) {
  log_debug(error.what());
}

void print(std::string_view text) {
  write_now(stdout, text);
}

void print_error(std::string_view text) {
  write_now(stderr, text);
}

}  // namespace ww
