#include "steps/requirements/index.h"

#include <fmt/core.h>

#include <functional>

#include "core/base/text.h"
#include "exec/planner/pinned_files.h"
#include "exec/planner/trees.h"
#include "exec/sandbox/certificates.h"
#include "formats/packaging/requirement.h"
#include "formats/wheel/installed_files.h"
#include "model/lock/entries.h"
#include "steps/requirements/embedded.h"

namespace ww::requirements {
namespace {

using lock::PinnedFile;

// Runs helpers/index_client.py in `work`, and returns the rows of its listing.
std::vector<std::vector<std::string>> run_index_client(const planner::Services& services,
                                                       const engine::StepContext& context,
                                                       const TempFolder& work,
                                                       const std::vector<std::string>& arguments) {
  write_file(work / "authorities.pem", sandbox::index_authorities(services.fetcher.settings().http.ca_file));
  return run_pip_helper("index_client.py", context, work, arguments);
}

// The files are what pip downloaded, which is then in the store. A row without a version adds to a fact.
lock::Entry ask_pip(const planner::Services& services, const engine::StepContext& context,
                    const std::vector<std::string>& arguments) {
  const TempFolder work = context.store.temp_folder();
  lock::Entry entry;
  for (const std::vector<std::string>& fields : run_index_client(services, context, work, arguments)) {
    if (fields.size() == 2) {
      // pip lists the members of a published wheel, and the lock keeps the modules among them.
      const auto item = matches_any(fields[0], {"published_modules", "modules of *"})
                            ? wheel::compiled_module_of(fields[1])
                            : fields[1];
      std::vector<std::string> items = lock::split_fact(entry, fields[0]);
      if (!item || contains(items, *item)) continue;
      items.push_back(*item);
      entry.facts[fields[0]] = lock::join_fact(items);
      continue;
    }
    const fs::path path = work / "files" / fields.at(2);
    entry.files.push_back(
        {.name = fields[0], .version = fields[1], .file = fields[2], .sha256 = digest_of_file(path)});
    context.store.adopt_file(path, entry.files.back().sha256);
  }
  return entry;
}

std::vector<PinnedFile> download_with_pip(const planner::Services& services,
                                          const engine::StepContext& context,
                                          const std::vector<PinnedFile>& files) {
  std::vector<std::string> arguments{"download"};
  for (const PinnedFile& file : files) {
    arguments.push_back(
        fmt::format("--file={} {} {} {}", file.name, file.version, file.file, file.sha256.hex()));
  }
  return ask_pip(services, context, arguments).files;
}

}  // namespace

std::vector<std::vector<std::string>> run_pip_helper(const std::string& name,
                                                     const engine::StepContext& context,
                                                     const TempFolder& work,
                                                     const std::vector<std::string>& arguments,
                                                     Environment variables) {
  // Isolated, Python adds a folder that it is told to run to its path, but not a script's.
  const fs::path program = make_folders(work / "program");
  write_file(program / "__main__.py", embedded_files().at(name));
  for (const char* module : {"index_files.py", "pip_access.py", "resolving.py", "closure.py", "releases.py"})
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

downloads::PackageIndex users_index(const planner::Services& services) {
  const auto list = [&services](const engine::StepContext& context, const std::string& project) {
    std::vector<downloads::ListedFile> files;
    for (const std::vector<std::string>& row :
         run_index_client(services, context, context.store.temp_folder(), {"list", "--require=" + project})) {
      files.push_back({.version = row.at(0),
                       .file = row.at(1),
                       .requires_python = row.at(2),
                       .is_yanked = row.at(3) == "True",
                       .upload_time = row.at(4)});
    }
    return files;
  };
  return {.list = list, .download = [&services](const engine::StepContext& context, const PinnedFile& file) {
            return download_with_pip(services, context, {file}).at(0).sha256;
          }};
}

engine::OperationPtr resolve_wheels_operation(const planner::Services& services, const WheelQuery& query) {
  std::vector<std::string> arguments{
      query.closure.empty() ? "resolve" : "closure", fmt::format("--python=3.{}", query.python.minor),
      "--abi=" + query.python.abi(), "--machine=" + query.platform.architecture};
  if (query.prereleases) arguments.emplace_back("--pre");
  if (!query.release.empty()) arguments.push_back("--release=" + query.release);
  for (const std::string& tag : query.platform.accepted_tags()) arguments.push_back("--platform=" + tag);
  for (const std::string& requirement : query.requirements) arguments.push_back("--require=" + requirement);
  for (const std::string& constraint : query.constraints) arguments.push_back("--constrain=" + constraint);
  for (const PinnedFile& file : query.preferred)
    arguments.push_back(fmt::format("--prefer={}=={}", file.name, file.version));
  for (const packaging::Metadata& wheel : query.own)
    arguments.push_back(
        fmt::format("--own={}\n{}\n{}", wheel.name, wheel.version, join(wheel.requires_dist, "\n")));
  for (const std::string& project : query.siblings) arguments.push_back("--sibling=" + project);
  for (const std::string& option : query.closure) arguments.push_back("--" + option);
  if (query.min_age) arguments.push_back(fmt::format("--min-age={}", query.min_age->count()));
  const std::vector<PinnedFile> lasting = query.closure.empty() ? std::vector<PinnedFile>{} : query.preferred;
  const std::string subject = "the lock does not pin " + join(query.requirements, ", ");
  return engine::make_operation(
      "resolve wheels", {{"question", join(arguments, "\n")}},
      [&services, arguments, lasting, subject](const engine::StepContext& context) {
        planner::refuse_if_offline(services, subject);
        std::vector<std::string> all = arguments;
        for (const PinnedFile& file : lasting) {
          if (context.store.blob_size(file.sha256))
            all.push_back(fmt::format("--file={} {} {} {}", file.name, file.version, file.file,
                                      context.store.verified_path(file.sha256).native()));
        }
        return planner::answer(context.store, ask_pip(services, context, all));
      },
      engine::asks_world);
}

engine::OperationPtr find_sdist_operation(const planner::Services& services, const std::string& requirement,
                                          const std::string& compare_on) {
  const auto find = [&services, requirement, compare_on](const engine::StepContext& context) {
    planner::refuse_if_offline(services, "the lock does not pin " + requirement);
    lock::Entry entry = ask_pip(services, context, {"sdist", "--require=" + requirement});
    if (compare_on.empty()) return planner::answer(context.store, entry);
    const PinnedFile& sdist = entry.files.at(0);
    entry.facts = ask_pip(services, context,
                          {"modules", "--require=" + sdist.name, "--release=" + sdist.version,
                           "--machine=" + compare_on})
                      .facts;
    return planner::answer(context.store, entry);
  };
  return engine::make_operation("find sdist", {{"requirement", requirement}, {"compare on", compare_on}},
                                find, engine::asks_world);
}

engine::OperationPtr fetch_packages_operation(const planner::Services& services,
                                              std::vector<PinnedFile> files) {
  return planner::fetch_pinned_operation(services, "fetch packages", std::move(files),
                                         std::bind_front(download_with_pip, std::cref(services)));
}

bool marker_holds(const InstallTarget& target, const std::string& requirement) {
  const std::string marker = packaging::Requirement(requirement).marker;
  if (marker.empty()) return true;
  const image::Python& python = target.python;
  const std::vector<std::string> arguments{"marker",
                                           fmt::format("--python=3.{}", python.minor),
                                           "--abi=" + python.abi(),
                                           "--release=" + python.release,
                                           "--machine=" + target.builder.image.platform().architecture,
                                           "--marker=" + marker};
  const auto judge = [arguments](const engine::StepContext& context) {
    const auto rows = run_pip_helper("index_client.py", context, context.store.temp_folder(), arguments);
    return planner::answer(context.store, {.facts = {{"holds", rows.at(0).at(0)}}});
  };
  planner::Planner& planner = target.builder.planner;
  const lock::Entry found = planner.ask(
      {.info = target.info("judge marker", "judge " + marker),
       .operation = engine::make_operation("judge marker", {{"question", join(arguments, "\n")}}, judge),
       .inputs = {{host_python_input, target.builder.image.host_python(python)}}});
  return found.facts.at("holds") == "True";
}

}  // namespace ww::requirements
