#include "steps/requirements/pip_helper.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "steps/requirements/embedded.h"

namespace ww::requirements {

std::vector<std::vector<std::string>> run_pip_helper(const std::string& name,
                                                     const engine::StepContext& context,
                                                     const TempFolder& work,
                                                     const std::vector<std::string>& arguments,
                                                     Environment variables) {
  // Isolated, Python adds a folder that it is told to run to its path, but not a script's.
  const fs::path program = make_folders(work / "program");
  write_file(program / "__main__.py", embedded_files().at(name));
  for (const char* module : {"index_files.py", "pip_access.py", "resolving.py"})
    write_file(program / module, embedded_files().at(module));
  const fs::path python = context.store.checkout(context.inputs.at(host_python_input)) / "bin/python3";
  std::vector<std::string> argv{python, "-I", "-B", "-u", program, work.path()};
  append(argv, arguments);
  variables["TMPDIR"] = make_folders(work / "tmp");
  variables.merge(host_environment());

  const ProcessResult process =
      run_process({.argv = argv, .env = variables, .output = context.log, .cancel = &context.cancel});
  context.cancel.check();
  if (!process.succeeded()) {
    // "kind", "message", "hint", on a line each.
    const std::vector<std::string> lines = split_lines(read_file_if_present(work / "failure").value_or(""));
    if (lines.size() < 3)
      throw Error(Fault::surroundings, fmt::format("pip ended with status {}", process.exit_code),
                  "see the step's log");
    throw Error(lines[0] == "unreachable" ? Fault::unreachable : Fault::step, lines[1], lines[2]);
  }
  std::vector<std::vector<std::string>> rows;
  for (const std::string& line : split_lines(read_file(work / "listing"))) rows.push_back(split(line, '\t'));
  return rows;
}

}  // namespace ww::requirements
