// The program's entry point, which turns any error into a message and an exit code.
#include "app/cli/command.h"
#include "app/run/reporting.h"
#include "core/base/signals.h"

int main(int argc, char** argv) try {
  ww::prepare_process();
  return ww::cli::dispatch({argv + 1, argv + argc});
} catch (const std::exception&) {
  return ww::run::print_fault(ww::current_error());
}
