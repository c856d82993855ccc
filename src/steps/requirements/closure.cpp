#include "steps/requirements/closure.h"

#include <fmt/core.h>

#include "exec/planner/trees.h"
#include "formats/packaging/requirement.h"
#include "steps/requirements/index.h"
#include "steps/requirements/lock_inputs.h"
#include "steps/requirements/package_set.h"

namespace ww::requirements {
namespace {

constexpr const char* purpose = "collection";

// Returns the requirement in terms of a project's name. It is empty if the marker of a place does not hold.
std::string take_place(const InstallTarget& target, const std::string& requirement, ClosureRequest& request) {
  const auto direct = DirectRequirement::parse(requirement, target.builder.planner.recipe().folder);
  if (!direct) return requirement;
  if (!marker_holds(target, direct->marker)) return {};
  const auto same = std::ranges::find(request.places, direct->label, &DirectRequirement::label);
  std::string fault;
  if (direct->in_source) fault = "a collection has no $SOURCE";
  if (direct->has_unchecked_hash) fault = "its hash cannot be checked";
  if (same != request.places.end() && same->place != direct->place)
    fault = "another requirement names another place for it";
  if (!fault.empty())
    refuse_requirements(target,
                        Error(Fault::input, fmt::format("the requirement {}: {}", direct->label, fault),
                              "correct its place"));
  if (same == request.places.end()) request.places.push_back(*direct);
  return direct->label + direct->extras;
}

}  // namespace

void ClosureRequest::describe(const std::string& label, const packaging::Metadata& metadata) {
  std::erase(undescribed, label);
  own[label] = metadata;
  // A path's label is only its last part. Any other name must be true, or else nothing meets it.
  const auto place = std::ranges::find(places, label, &DirectRequirement::label);
  if (place == places.end() || place->is_named) return;
  for (std::string& requirement : requirements) {
    if (requirement == label + place->extras) requirement = metadata.name + place->extras;
  }
}

std::vector<std::string> closure_options(const recipe::Collection& collection) {
  std::vector<std::string> options{std::string("from-source=") +
                                   (collection.from_source == "compiled" ? "compiled" : "all")};
  if (collection.min_age) options.push_back(fmt::format("min-age={}", collection.min_age->count()));
  for (const auto& [name, special] : collection.overrides) {
    for (const recipe::Override::Level& level : special.levels) {
      if (level.is_published)
        options.push_back(fmt::format("override={} {}{}", *level.is_published ? "published" : "build", name,
                                      level.specifiers));
    }
  }
  return options;
}

FileContents read_foreign_locks(const std::vector<fs::path>& files) {
  FileContents contents;
  for (const fs::path& path : files) {
    if (is_foreign_lock(path)) read_foreign_lock(path, contents);
  }
  return contents;
}

ClosureRequest closure_request(const InstallTarget& target, const recipe::Collection& collection) {
  PackageRequest stated = request_for(purpose, collection.requirements, {});
  for (const fs::path& path : collection.files) {
    if (!is_foreign_lock(path)) stated.files.requirements.push_back({.path = path});
  }
  ClosureRequest request{.listed = read_requirement_files(target, stated.files)};
  FileContents& listed = request.listed;
  if (!listed.digests.empty() && listed.hashes_required_at.empty() && stated.requirements.empty() &&
      collection.files.size() == 1)
    listed.hashes_required_at = listed.digests.front().place;
  for (const fs::path& path : collection.files) {
    if (is_foreign_lock(path)) read_foreign_lock(path, listed);
  }
  append(listed.requirements, stated.requirements);
  append(listed.constraints, stated.constraint_lines);
  listed.prereleases = listed.prereleases || stated.prereleases;
  planner::plan_each(listed.requirements, [&](const std::string& each) {
    request.requirements.push_back(take_place(target, each, request));
  });
  for (const std::string& each : listed.places) take_place(target, each, request);
  std::erase(request.requirements, "");
  return request;
}

lock::PinnedResolution pin_closure(const InstallTarget& target, const ClosureRequest& request) {
  planner::Planner& planner = target.builder.planner;
  const recipe::Collection& collection = planner.recipe().collection.value();
  const packaging::Platform platform = target.builder.image.platform();
  WheelQuery query{.python = target.python,
                   .platform = platform,
                   .requirements = request.requirements,
                   .constraints = request.listed.constraints,
                   .prereleases = request.listed.prereleases,
                   .release = target.python.release,
                   .own = transformed(request.own, [](const auto& each) { return each.second; }),
                   .closure = closure_options(collection)};
  for (const std::string& name : request.undescribed) query.closure.push_back("local=" + name);
  for (const packaging::Metadata& each : request.corrected)
    query.closure.push_back(
        fmt::format("metadata={}\n{}\n{}", each.name, each.version, join(each.requires_dist, "\n")));

  const std::set<std::string> distinct(query.requirements.begin(), query.requirements.end());
  planner::Question question{.key = {.kind = lock::Kind::requirements,
                                     .python = target.python.tag(),
                                     .architecture = platform.architecture,
                                     .libc = platform.libc == packaging::Libc::musl ? "musl" : "",
                                     .purpose = purpose},
                             .asked = {distinct.begin(), distinct.end()}};
  for (const std::string& constraint : query.constraints)
    question.asked.push_back("constraint " + constraint);
  if (query.prereleases) question.asked.emplace_back("with pre-releases");
  for (const std::string& option : query.closure)
    question.asked.push_back(std::string(trim(replace_all(option, "\n", " "))));
  std::vector<std::string> described = transformed(request.corrected, &packaging::Metadata::name);
  for (const packaging::Metadata& each : query.own) {
    described.push_back(each.name);
    question.asked.push_back(
        join_names({"with our own " + each.name, lock::join_fact(each.requires_dist)}, ", which needs "));
  }
  question.asked.push_back("for " + platform.tag());
  question.key.own_wheels = join(described, " ");
  question.make_query = [&, key = question.key] {
    query.preferred = request.preferred;
    append(query.preferred, earlier_pins(planner, key));
    std::set<std::string> seen;
    std::erase_if(query.preferred,
                  [&](const lock::PinnedFile& file) { return !seen.insert(file.name).second; });
    const std::string action =
        "resolve the collection" +
        (described.empty() ? "" : " with " + count_of(described.size(), "described package"));
    return index_step(target.builder, target.python, target.info(action, action),
                      resolve_wheels_operation(planner.services(), query));
  };
  const auto pinned = planner.pin<lock::PinnedResolution>(question);
  check_pinned_files(target, request.listed, pinned.files);
  return pinned;
}

StepId fetch_wheels(const InstallTarget& target, const std::vector<lock::PinnedFile>& files) {
  planner::Planner& planner = target.builder.planner;
  return planner.add(index_step(target.builder, target.python, target.info("fetch", "fetch published wheels"),
                                fetch_packages_operation(planner.services(), files)));
}

StepId refuse_ready_made(const InstallTarget& target, const lock::PinnedFile& wheel) {
  return target.builder.planner.add(
      {.info = target.info("take " + wheel.name, "take " + wheel.file),
       .operation = planner::failing_operation(
           fmt::format("{} {} has no sdist to build from", wheel.name, wheel.version),
           fmt::format("to take {}, write `published: true` in {}.yaml among the overrides; or give it a "
                       "`source` there",
                       wheel.file, wheel.name))});
}

}  // namespace ww::requirements
