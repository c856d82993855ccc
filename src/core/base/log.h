// Diagnostics for whoever debugs wheelworks itself. Users read the recap, which never comes through here.
#pragma once

#include <functional>
#include <string_view>

namespace ww {

void enable_debug_log();

// Writes to standard error once enabled. Never pass it a secret.
void log_debug(std::string_view message) noexcept;

// Runs `action` and only logs what it throws, for work that may be left undone, such as cleaning up.
void try_or_log(const std::function<void()>& action) noexcept;

// These two write at once, and never throw: a closed stream must not stop a run.
void print(std::string_view text);
void print_error(std::string_view text);

}  // namespace ww
