#include "app/cibuildwheel/targets.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/cibuildwheel/release_jobs.h"
#include "core/base/host.h"
#include "core/base/text.h"

namespace ww::cibuildwheel {
namespace {

bool is_set(const Environment& host, const std::string& name) {
  return !trim(value_or(host, name)).empty();
}

bool names_architectures(const RecipeRequest& request) {
  return !request.architectures.empty() || is_set(request.host, "CIBW_ARCHS") ||
         is_set(request.host, "CIBW_ARCHS_LINUX");
}

}  // namespace

Targets::Targets(const std::vector<Job>& release_jobs, const Files& files, const Metadata& metadata,
                 const RecipeRequest& request, Notes& notes)
    : files_(files), metadata_(metadata), request_(request), notes_(notes) {
  Job by_hand{
      .architecture = host_architecture(), .config_file = {request.config_file}, .variables = request.host};
  if (release_jobs.empty()) {
    const ConfiguredJob& own = configure(std::move(by_hand));
    are_defaults_ = !own.settings.any() && !request.all_platforms;
    const std::vector<std::string> architectures = wanted_architectures(own);
    if (request.all_platforms && request.architectures.empty() &&
        !own.settings.get("archs", ProjectSettings::Form::words))
      notes.add(fmt::format(
          "no workflow and no `archs` names an architecture, so all wheels are for {}; --arch adds others",
          host_architecture()));
    if (!architectures.empty()) targets_ = targets_of(own, architectures);
  } else {
    // The host's variables narrow a release, and none means all of its architectures.
    std::vector<std::string> architectures;
    if (names_architectures(request))
      architectures =
          wanted_architectures(configure(without_its_selection(release_jobs.front(), request.host)));
    if (!names_architectures(request) && !request.all_platforms) architectures = {host_architecture()};
    if (!architectures.empty() || !names_architectures(request)) {
      add_release(release_jobs, architectures);
      add_what_the_release_lacks(release_jobs, architectures);
    }
  }
  leave_out();
}

const ConfiguredJob& Targets::configure(Job job) {
  // maturin-action reads nothing of [tool.cibuildwheel].
  const ProjectSettings settings =
      job.is_maturin_action
          ? ProjectSettings(job.variables)
          : ProjectSettings(files_, metadata_.pyproject, job.config_file, job.variables, notes_);
  return jobs_.emplace_back(ConfiguredJob{std::move(job), settings});
}

std::vector<Target> Targets::targets_of(const ConfiguredJob& job,
                                        const std::vector<std::string>& architectures) {
  return transformed(selected_builds(job, metadata_.requires_python, architectures, notes_),
                     [&](const std::string& identifier) { return target_of(job, identifier); });
}

std::vector<std::string> Targets::wanted_architectures(const ConfiguredJob& own) {
  if (!request_.architectures.empty()) return request_.architectures;
  std::vector<std::string> asked = asked_architectures(own, notes_);
  if (request_.all_platforms) return asked;
  const bool has_host = std::erase(asked, host_architecture()) > 0;
  other_architectures_ = asked;
  return has_host ? std::vector{host_architecture()} : std::vector<std::string>{};
}

void Targets::add_release(const std::vector<Job>& release_jobs,
                          const std::vector<std::string>& architectures) {
  const std::string build = value_or(request_.host, "CIBW_BUILD");
  for (const Job& job : release_jobs) {
    if (!job.unknown_builds.empty()) {
      const std::string problem =
          fmt::format("only a run of {} knows what it builds, since {}", job.origin(), job.unknown_builds);
      if (!architectures.empty()) notes_.add(problem);
      if (architectures.empty())
        notes_.guard("ignored-setting", problem,
                     fmt::format("name the architectures with --arch, or {}", without_workflows));
      continue;
    }
    for (Target& target : targets_of(configure(job))) {
      whole_release_.push_back(target);
      if ((!trim(build).empty() && !selects(build, target.identifier)) ||
          selects(value_or(request_.host, "CIBW_SKIP"), target.identifier))
        continue;
      if (architectures.empty() || contains(architectures, target.architecture)) {
        targets_.push_back(std::move(target));
      } else if (!request_.all_platforms && !names_architectures(request_) &&
                 !contains(other_architectures_, target.architecture)) {
        other_architectures_.push_back(target.architecture);
      }
    }
  }
}

// What the user asks for and the release lacks, such as a newer Python, gets the settings of its nearest job.
void Targets::add_what_the_release_lacks(const std::vector<Job>& release_jobs,
                                         const std::vector<std::string>& architectures) {
  std::vector<Target> release = whole_release_;
  std::erase_if(release, [&](const Target& each) {
    return !architectures.empty() && !contains(architectures, each.architecture);
  });
  if (!request_.all_platforms) std::erase_if(release, [](const Target& each) { return each.is_extra; });
  const auto unclear =
      std::ranges::find_if(release_jobs, [](const Job& each) { return !each.unknown_builds.empty(); });
  const auto usual =
      std::ranges::find_if(targets_, [](const Target& each) { return each.platform.starts_with("many"); });
  Job nearest = unclear != release_jobs.end() ? *unclear : release_jobs.front();
  if (usual != targets_.end() && (unclear == release_jobs.end() || !usual->is_extra)) nearest = *usual->job;
  nearest = without_its_selection(std::move(nearest), request_.host);
  const std::string build = value_or(request_.host, "CIBW_BUILD");
  const bool names_pythons = !request_.pythons.empty() || !trim(build).empty();
  std::vector<std::string> widened = architectures;
  for (const Target& each : release) {
    if (names_pythons && !contains(widened, each.architecture)) widened.push_back(each.architecture);
  }
  // Its release of cibuildwheel chooses its image, and need not know a Python that is asked for by name.
  const ConfiguredJob& job = configure(nearest);
  if (names_pythons) nearest.release = newest_release;
  std::vector<Target> added;
  std::vector<Target> like_release;
  for (const std::string& identifier :
       selected_builds(configure(nearest), metadata_.requires_python, widened, notes_)) {
    Target target = target_of(job, identifier);
    // A pattern that would take any Python names none.
    const bool is_named =
        contains(request_.pythons, target.python) ||
        (!trim(build).empty() && !selects(build, identifier.substr(0, 3) + "00-" + target.platform));
    const bool lacks_python = is_named && !contains(release, target.python, &Target::python);
    const bool lacks_architecture = (!architectures.empty() || release.empty()) &&
                                    !contains(release, target.architecture, &Target::architecture);
    const bool is_hidden = unclear != release_jobs.end() && request_.all_platforms;
    if (!(lacks_python || lacks_architecture || is_hidden) ||
        contains(targets_, identifier, &Target::identifier))
      continue;
    const auto is_musl = [](const Target& each) { return each.platform.starts_with("musl"); };
    if ((is_named || contains(whole_release_, target.python, &Target::python)) &&
        contains(whole_release_, is_musl(target), is_musl))
      like_release.push_back(target);
    added.push_back(std::move(target));
  }
  // Only what was asked for is widened, unless that leaves nothing to build.
  const bool is_enough =
      unclear == release_jobs.end() &&
      (request_.all_platforms ? !like_release.empty() : contains(like_release, false, &Target::is_extra));
  append(targets_, is_enough ? like_release : added);
}

void Targets::leave_out() {
  std::map<std::string, std::vector<std::string>> left_out;  // by reason
  std::erase_if(targets_, [&](const Target& target) {
    const bool is_possible = target.obstacle.empty();
    if (is_possible && (!target.is_extra || request_.all_platforms)) return false;
    std::vector<std::string>& list =
        left_out[is_possible ? "without --all-platforms, which pulls the official images"
                             : "as " + target.obstacle];
    if (contains(list, target.identifier)) return true;
    list.push_back(target.identifier);
    if (request_.all_platforms) impossible_.push_back(target.identifier);
    return true;
  });
  // If nothing was asked for, nothing is missed.
  if (are_defaults_) return;
  if (!other_architectures_.empty()) {
    notes_.add(
        fmt::format("the settings ask for {}, but only this host's {} is built without --all-platforms",
                    join(other_architectures_, ", "), host_architecture()));
  }
  for (const auto& [reason, identifiers] : left_out) {
    const std::string note = fmt::format("not built {}: {}", reason, join(identifiers, " "));
    request_.all_platforms ? notes_.warn(note) : notes_.add(note);
  }
}

}  // namespace ww::cibuildwheel
