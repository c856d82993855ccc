#include "steps/requirements/requirement_files.h"

#include <fmt/core.h>

#include <stdexcept>

#include "core/base/units.h"
#include "exec/planner/trees.h"
#include "formats/packaging/requirement.h"
#include "formats/wheel/finding.h"
#include "formats/yaml/document.h"
#include "steps/requirements/index.h"

namespace ww::requirements {
namespace {

// The lines of one requirement or constraint file, as pip reads them.
//
// Reading is a query that is cached by the file's bytes, so pip starts only for a file that has changed.
struct FileLine {
  enum class Kind : std::uint8_t {
    requirement,       // `detail` lists the SHA-256 digests of its --hash options, parted by spaces
    path,              // of a project or an archive; `detail` holds the extras and the marker
    requirement_file,  // -r, with a path from this file's folder
    constraint_file,   // -c, likewise
    prereleases,
    require_hashes,
    only_binary,     // a project's name, or ":all:"
    unchecked_hash,  // why it cannot be checked; `detail` says what to do
    option,          // the name of one that wheelworks cannot honour
    fault,           // `detail` says what to do
  };

  std::string number;  // "0" if it is about the whole file
  Kind kind = Kind::fault;
  std::string text;
  std::string detail;
};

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

std::string read_from_host(const recipe::HostFiles& files, const fs::path& path, const std::string& subject) {
  if (!files.has(path)) check_usable(subject, std::nullopt);
  std::string text = files.read(path);
  check_usable(subject, text.size());
  return text;
}

// The same lines for a statement, with no comment and no option that wheelworks passes over.
std::string plain_text_of(const std::vector<FileLine>& lines) {
  using enum FileLine::Kind;
  std::string text;
  for (const FileLine& line : lines) {
    if (line.kind == requirement)
      text += line.text +
              (line.detail.empty() ? "" : replace_all(' ' + line.detail, " ", " --hash=sha256:")) + '\n';
    if (line.kind == path) text += (line.text.starts_with('/') ? "" : "./") + line.text + line.detail + '\n';
    if (line.kind == requirement_file || line.kind == constraint_file)
      text += fmt::format("{} {}\n", line.kind == requirement_file ? "-r" : "-c", shell_quote(line.text));
    if (line.kind == prereleases) text += "--pre\n";
  }
  return text;
}

// `file` is one of `files`, or named in one. `named_at` is empty, or the line that names the file:
// "base.txt:3". Throws planner::Unanswered until pip has read the file.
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
      content = read_from_host(*planner.recipe().files, file.path, subject);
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
  std::vector<FileLine> lines = lines_in(planner.ask(std::move(query)));
  if (content)
    planner.recipe().files->keep(file.path, recipe::HostFiles::Form::requirements, plain_text_of(lines));
  return lines;
}

using recipe::RequirementFile;

const std::string guard = "ignored-setting";

// Follows -r and -c as pip does. It goes on past a file that has not been read yet, so that those that are
// named side by side are read in one round.
class FileWalk {
 public:
  FileWalk(const InstallTarget& target, const RequirementFiles& files) : target_(target), files_(files) {}

  void read(const RequirementFile& file, bool is_constraints, const std::string& named_at) {
    const std::string name = shown_name(file);
    if (contains(being_read_, name) || being_read_.size() == yaml::limits::depth) {
      return refuse(
          named_at,
          fmt::format("the files name each other without end: {} -> {}", join(being_read_, " -> "), name),
          "remove this line");
    }
    if (!seen_.emplace(name, is_constraints).second) return;
    std::vector<FileLine> lines;
    const auto query =
        planner::pending_query([&] { lines = read_file_lines(target_, file, files_, named_at); });
    if (!unread) unread = query;
    being_read_.push_back(name);
    for (const FileLine& line : lines)
      take(line, file, is_constraints, line.number == "0" ? name : name + ':' + line.number);
    being_read_.pop_back();
  }

  FileContents contents;
  std::optional<StepId> unread;  // the query of the first file that is not read yet, or that has a fault

 private:
  void take(const FileLine& line, const RequirementFile& file, bool is_constraints,
            const std::string& place) {
    switch (line.kind) {
      case FileLine::Kind::requirement:
        (is_constraints ? contents.constraints : contents.requirements).push_back(line.text);
        if (!line.detail.empty()) contents.digests.push_back({place, line.text, split(line.detail, ' ')});
        return;
      case FileLine::Kind::path:
        if (is_constraints) return refuse(place, "a path cannot be a constraint", "list it as a requirement");
        // pip starts from where it runs, and not from the file.
        if (const auto path = locate(line.text, {}, file.is_in_source, place))
          contents.requirements.push_back((fs::path(file.is_in_source ? "$SOURCE" : ".") / *path).native() +
                                          line.detail);
        return;
      case FileLine::Kind::requirement_file:
      case FileLine::Kind::constraint_file:
        if (const auto path = locate(line.text, file.path.parent_path(), file.is_in_source, place))
          read({*path, file.is_in_source}, line.kind == FileLine::Kind::constraint_file, place);
        return;
      case FileLine::Kind::prereleases:
        contents.prereleases = true;
        return;
      case FileLine::Kind::require_hashes:
        contents.hashes_required_at = place;
        return;
      case FileLine::Kind::only_binary:
        contents.only_binary.emplace(line.text, place);
        return;
      case FileLine::Kind::unchecked_hash:
        if (target_.builder.variant.repair.allow.contains(guard)) return;
        return refuse(place, wheel::refusal(guard, line.text, line.detail));
      case FileLine::Kind::option:
        return ignore_option(line.text, place);
      case FileLine::Kind::fault:
        return refuse(place, line.text, line.detail);
    }
  }

  // A file in the source may be a stranger's, so it reaches nothing of the host.
  std::optional<fs::path> locate(const std::string& written, const fs::path& from, bool is_in_source,
                                 const std::string& place) {
    fs::path path = (from / written).lexically_normal();
    if (!is_in_source) return path;
    if (path.is_absolute()) path = path.lexically_relative(script::paths::project);
    if (!path.empty() && *path.begin() != "..") return path;
    refuse(place, written + " lies outside the source", "move it there, or name it in the recipe");
    return std::nullopt;
  }

  void ignore_option(const std::string& option, const std::string& place) {
    const std::string cause = fmt::format("pip's option {} is not honoured in a file", option);
    if (files_.are_for_test || target_.builder.variant.repair.allow.contains(guard)) {
      contents.warnings.push_back({"ignored-option", place + ' ' + option,
                                   fmt::format("{}: {}, so your own pip settings apply", place, cause)});
    } else {
      refuse(place, wheel::refusal(guard, cause, "remove it, and set the index in pip's own configuration"));
    }
  }

  void refuse(const std::string& place, const std::string& message, const std::string& hint) {
    refuse(place, Error(Fault::input, message, hint));
  }

  void refuse(const std::string& place, Error error) {
    error.add_context(place);
    // An earlier file may have an earlier fault, and only the first is shown.
    if (!unread) unread = planner::pending_query([&] { refuse_requirements(target_, error); });
  }

  const InstallTarget& target_;
  const RequirementFiles& files_;
  std::vector<std::string> being_read_;
  std::set<std::pair<std::string, bool>> seen_;
};

}  // namespace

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

std::string shown_name(const recipe::RequirementFile& file) {
  if (recipe::lies_in(file.path, recipe::HostFiles::nowhere)) return file.path.filename();
  return file.is_in_source ? "$SOURCE" / file.path : file.path.lexically_proximate(fs::current_path());
}

FileContents read_requirement_files(const InstallTarget& target, const RequirementFiles& files) {
  FileWalk walk(target, files);
  for (const RequirementFile& file : files.requirements) walk.read(file, false, "");
  for (const RequirementFile& file : files.constraints) walk.read(file, true, "");
  if (walk.unread) throw planner::Unanswered(*walk.unread);
  return std::move(walk.contents);
}

void check_pinned_files(const InstallTarget& target, const FileContents& listed,
                        const std::vector<lock::PinnedFile>& pinned) {
  if (target.builder.variant.repair.allow.contains(guard)) return;
  // Lines for other versions are those that a marker has ruled out.
  std::multimap<std::string, const ListedDigests*> by_project;
  for (const ListedDigests& each : listed.digests)
    by_project.emplace(packaging::Requirement(each.requirement).project, &each);
  for (const lock::PinnedFile& file : pinned) {
    const std::string project = packaging::normalize_project_name(file.name);
    for (const std::string& name : {project, std::string(":all:")}) {
      const auto option = listed.only_binary.find(name);
      if (option == listed.only_binary.end() || file.file.ends_with(".whl")) continue;
      refuse_requirements(
          target, wheel::refusal(guard,
                                 fmt::format("{}: --only-binary forbids building {}, and no wheel fits",
                                             option->second, file.file),
                                 "ask for a version that has a wheel"));
    }
    std::string place = listed.hashes_required_at;
    bool is_listed = false;
    const auto [first, last] = by_project.equal_range(project);
    for (auto each = first; each != last; ++each) {
      if (!packaging::Requirement(each->second->requirement).admits(file.version)) continue;
      place = each->second->place;
      is_listed = is_listed || contains(each->second->sha256, file.sha256.hex());
    }
    if (place.empty() || is_listed) continue;
    refuse_requirements(target, wheel::refusal(guard,
                                               fmt::format("{}: no --hash is that of {}, which is sha256:{}",
                                                           place, file.file, file.sha256.hex()),
                                               "add it if you trust the file"));
  }
}

}  // namespace ww::requirements
