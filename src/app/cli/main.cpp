
#include "app/cli/parse.h"
#include "core/base/error.h"
#include "core/base/signals.h"

int main(int argc, char** argv) {
  using namespace ww;
  try {
    prepare_process();
    return cli::dispatch(cli::registered_commands(), {argv + 1, argv + argc});
  } catch (const std::exception&) {
    const Error error = current_error();
    print_error("wheelworks: " + error.message() + "\n");
    if (!error.hint().empty()) print_error("hint: " + error.hint() + "\n");
    return exit_code_for(error.fault());
  }
}
