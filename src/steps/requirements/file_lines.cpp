#include "steps/requirements/file_lines.h"

#include <fmt/core.h>

#include <stdexcept>

#include "core/base/units.h"
#include "exec/planner/trees.h"
#include "formats/yaml/document.h"
#include "steps/requirements/pip_helper.h"

namespace ww::requirements {
namespace {

const std::string file_input = "file";
const std::string file_in_tree = "requirements";

// Each row of the helper's listing becomes a fact, under a name that keeps their order.
engine::Result list_lines(const engine::StepContext& context, const std::string& content,
                          const Environment& env) {
  const TempFolder work = context.store.temp_folder();
  write_file(work / "requirements", content);
  const fs::path variables = make_folders(work / "variables");
  for (const auto& [name, value] : env) write_file(variables / name, value);
  lock::Entry entry;
  // For bytes that are not UTF-8, pip tries the locale's encoding, which must be the same on every host.
  for (const auto& row : run_pip_helper("requirement_lines.py", context, work, {}, {{"LC_ALL", "C.UTF-8"}}))
    entry.facts.emplace(fmt::format("row {:08}", entry.facts.size()), join(row, "\t"));
  return planner::answer(context.store, entry);
}

std::vector<FileLine> lines_in(const lock::Entry& answer) {
  using enum FileLine::Kind;
  static const std::map<std::string, FileLine::Kind> kinds{{"requirement", requirement},
                                                           {"path", path},
                                                           {"requirement file", requirement_file},
                                                           {"constraint file", constraint_file},
                                                           {"prereleases", prereleases},
                                                           {"require hashes", require_hashes},
                                                           {"only binary", only_binary},
                                                           {"unchecked hash", unchecked_hash},
                                                           {"option", option},
                                                           {"fault", fault}};
  std::vector<FileLine> lines;
  for (const auto& [name, row] : answer.facts) {
    std::vector<std::string> fields = split(row, '\t');
    fields.resize(4);
    lines.push_back(
        {.number = fields[0], .kind = kinds.at(fields[1]), .text = fields[2], .detail = fields[3]});
  }
  return lines;
}

// `size` is nothing for a file that is absent.
void check_usable(const std::string& subject, std::optional<std::uint64_t> size) {
  if (!size) {
    throw Error(
        Fault::input, subject + ": there is no such file",
        "a path starts at the recipe's folder, at $SOURCE/, or at the folder of the file that names it");
  }
  if (*size > yaml::limits::file_size)
    throw Error(Fault::input, subject + " passes the limit of " + format_size(yaml::limits::file_size));
}

// The file alone, so that an edit elsewhere in the source leaves its reading cached.
engine::OperationPtr take_file_operation(const std::string& path, const std::string& subject) {
  return engine::make_operation("take file", {{"path", path}}, [=](const engine::StepContext& context) {
    const store::Tree source = context.input("source");
    const store::TreeEntry* entry = source.resolve_file(path);
    const store::Blob blob = entry != nullptr ? entry->blob : store::Blob{};
    check_usable(subject, entry != nullptr ? std::optional(blob.size) : std::nullopt);
    store::Tree taken;
    taken.add(file_in_tree, store::TreeEntry::file(blob));
    return context.result_of(taken, false);
  });
}

std::string read_from_host(const fs::path& path, const std::string& subject) {
  std::error_code absent;
  check_usable(subject,
               fs::is_regular_file(path, absent) ? std::optional(fs::file_size(path)) : std::nullopt);
  return yaml::read_text(path);
}

}  // namespace

std::vector<FileLine> read_file_lines(const InstallTarget& target, const recipe::RequirementFile& file,
                                      const RequirementFiles& files, const std::string& named_at) {
  const Environment& env = files.env;
  planner::Planner& planner = target.builder.planner;
  const std::string subject = join_names({named_at, shown_name(file)}, ": ");
  const auto info = [&](const std::string& verb) {
    return target.info(verb + " requirement file", verb + ' ' + shown_name(file));
  };
  engine::Step query{.info = info("read")};
  engine::Settings settings;
  for (const auto& [name, value] : env) settings["variable " + name] = value;
  // A file of the host stays out of the store, since its options may hold a password.
  std::optional<std::string> content;
  if (file.is_in_source) {
    const std::optional<StepId> source = files.source ? files.source : target.supply.source();
    if (!source) {
      refuse_requirements(target, {Fault::input, subject + ": the recipe has no top-level `source`",
                                   "name it by a path from the recipe"});
    }
    query.inputs[file_input] = planner.add({.info = info("take"),
                                            .operation = take_file_operation(file.path, subject),
                                            .inputs = {{"source", *source}},
                                            .is_quick = true});
  } else {
    try {
      content = read_from_host(file.path, subject);
    } catch (const Error& error) {
      refuse_requirements(target, error);
    }
    settings["content"] = Digest::of(*content).hex();
  }
  query.inputs[host_python_input] = target.builder.image.host_python(target.python);
  query.operation = engine::make_operation(
      "read requirement file", std::move(settings), [content, env](const engine::StepContext& context) {
        if (content) return list_lines(context, *content, env);
        return list_lines(context, context.store.text_of(context.input(file_input).find(file_in_tree)), env);
      });
  return lines_in(planner.ask(std::move(query)));
}

std::string shown_name(const recipe::RequirementFile& file) {
  return file.is_in_source ? "$SOURCE" / file.path : file.path.lexically_proximate(fs::current_path());
}

void refuse_requirements(const InstallTarget& target, const Error& error) {
  const auto refuse = [=](const engine::StepContext&) {
    engine::Failure failure = engine::Failure::from(error);
    failure.fault = Fault::input;
    return engine::Result{.failure = failure};
  };
  target.builder.planner.ask(
      {.info = target.info("check requirement files", "check requirement files"),
       .operation = engine::make_operation("refuse", {{"message", error.message()}}, refuse),
       .is_quick = true});
  throw std::logic_error("a query that always fails was answered");
}

}  // namespace ww::requirements
