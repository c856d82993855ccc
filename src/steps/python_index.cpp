#include "steps/python_index.h"

#include <fmt/core.h>

#include "base/process.h"
#include "base/text.h"
#include "steps/answer.h"
#include "steps/container.h"
#include "steps/download.h"

namespace ww::steps {
namespace {

using recipe::PinnedFile;

// Runs helpers/index_client.py, and returns what it downloaded, which is then in the store.
std::vector<PinnedFile> ask_pip(const engine::StepContext& context,
                                const std::vector<std::string>& arguments) {
  const TempFolder work = context.store.temp_folder();
  const auto [script, text] = helper_file("index_client.py");
  write_file(work / script, text);
  const fs::path python = context.store.checkout(context.inputs.at(host_python_input)) / "bin/python3";
  std::vector<std::string> argv{python, "-I", "-B", "-u", work / script, work.path()};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  Environment env = host_environment();
  env["TMPDIR"] = make_folders(work / "tmp");

  const ProcessResult process =
      run_process({.argv = argv, .env = env, .output = context.log, .cancel = &context.cancel});
  context.cancel.check();
  if (!process.succeeded()) {
    // "kind", "message", "hint", on a line each.
    const std::vector<std::string> lines = split_lines(read_file_if_present(work / "failure").value_or(""));
    if (lines.size() < 3)
      throw Error(Fault::surroundings, fmt::format("pip ended with status {}", process.exit_code),
                  "see the step's log");
    throw Error(lines[0] == "unreachable" ? Fault::unreachable : Fault::step, lines[1], lines[2]);
  }
  std::vector<PinnedFile> files;
  for (const std::string& line : split_lines(read_file(work / "listing"))) {
    const std::vector<std::string> fields = split(line, '\t');
    const fs::path path = work / "files" / fields.at(2);
    files.push_back(
        {.name = fields[0], .version = fields[1], .file = fields[2], .sha256 = digest_of_file(path)});
    context.store.adopt_file(path, files.back().sha256);
  }
  return files;
}

void download_with_pip(const engine::StepContext& context, const std::vector<PinnedFile>& files) {
  std::vector<std::string> arguments{"download"};
  for (const PinnedFile& file : files) {
    arguments.push_back(
        fmt::format("--file={} {} {} {}", file.name, file.version, file.file, file.sha256.hex()));
  }
  ask_pip(context, arguments);
}

}  // namespace

std::vector<std::string> platform_tags(const WheelPlatform& platform) {
  const std::vector<std::string> parts = split(platform.policy, '_');
  const std::map<std::string, std::string> aliases{{"manylinux_2_17", "manylinux2014"},
                                                   {"manylinux_2_12", "manylinux2010"},
                                                   {"manylinux_2_5", "manylinux1"}};
  std::vector<std::string> tags;
  const std::uint64_t oldest = parts.at(0) == "manylinux" ? 5 : 1;
  for (std::uint64_t minor = parse_unsigned(parts.back()).value_or(0); minor >= oldest; --minor) {
    const std::string level = fmt::format("{}_{}_{}", parts[0], parts.at(1), minor);
    tags.push_back(level + "_" + platform.architecture);
    if (aliases.contains(level)) tags.push_back(aliases.at(level) + "_" + platform.architecture);
  }
  // A team's own index may hold such wheels.
  tags.push_back("linux_" + platform.architecture);
  return tags;
}

std::shared_ptr<const engine::Operation> resolve_wheels_operation(const Services& services,
                                                                  const WheelQuery& query) {
  std::vector<std::string> arguments{"resolve", "--python=" + query.platform.python,
                                     "--machine=" + query.platform.architecture};
  for (const std::string& tag : platform_tags(query.platform)) arguments.push_back("--platform=" + tag);
  for (const std::string& requirement : query.requirements) arguments.push_back("--require=" + requirement);
  for (const std::string& constraint : query.constraints) arguments.push_back("--constrain=" + constraint);
  for (const PinnedFile& file : query.preferred)
    arguments.push_back(fmt::format("--prefer={}=={}", file.name, file.version));
  const std::string subject = "the lock does not pin " + join(query.requirements, ", ");
  return engine::make_operation(
      "resolve wheels/1", {{"question", join(arguments, "\n")}},
      [&services, arguments, subject](const engine::StepContext& context) {
        refuse_if_offline(services, subject);
        return answer(context.store, {.files = ask_pip(context, arguments)});
      },
      engine::asks_world);
}

std::shared_ptr<const engine::Operation> find_sdist_operation(const Services& services,
                                                              const std::string& requirement) {
  return engine::make_operation(
      "find sdist/1", {{"requirement", requirement}},
      [&services, requirement](const engine::StepContext& context) {
        refuse_if_offline(services, "the lock does not pin " + requirement);
        return answer(context.store, {.files = ask_pip(context, {"sdist", "--require=" + requirement})});
      },
      engine::asks_world);
}

std::shared_ptr<const engine::Operation> fetch_packages_operation(const Services& services,
                                                                  std::vector<PinnedFile> files) {
  return fetch_pinned_operation(services, "fetch packages/1", std::move(files), download_with_pip);
}

}  // namespace ww::steps
