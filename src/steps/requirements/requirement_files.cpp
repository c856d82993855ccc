#include "steps/requirements/requirement_files.h"

#include <fmt/core.h>

#include "formats/packaging/requirement.h"
#include "formats/wheel/finding.h"
#include "formats/yaml/document.h"
#include "steps/requirements/file_lines.h"

namespace ww::requirements {
namespace {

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
