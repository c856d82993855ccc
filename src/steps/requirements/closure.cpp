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

void take_requirement(const InstallTarget& target, const std::string& requirement, bool is_required,
                      ClosureRequest& request) {
  const auto direct = DirectRequirement::parse(requirement, target.builder.planner.recipe().folder);
  if (!direct) return request.requirements.push_back(requirement);
  if (!marker_holds(target, direct->marker)) return;
  if (direct->in_source || direct->has_unchecked_hash) {
    const char* fault = direct->in_source ? "a collection has no $SOURCE" : "its hash cannot be checked";
    refuse_requirements(target,
                        Error(Fault::input, fmt::format("the requirement {}: {}", direct->label, fault),
                              "correct its place"));
  }
  direct->is_named ? request.add_place(target, *direct, is_required)
                   : request.unnamed_places.push_back(*direct);
}

}  // namespace

void ClosureRequest::add_place(const InstallTarget& target, const DirectRequirement& place,
                               bool is_required) {
  const auto same = std::ranges::find(places, place.label, &DirectRequirement::label);
  if (same == places.end()) {
    places.push_back(place);
  } else if (same->place != place.place) {
    refuse_requirements(
        target, Error(Fault::input, "the requirements name two places for " + place.label, "keep one"));
  }
  if (is_required) requirements.push_back(place.label + place.extras);
}

std::vector<std::string> closure_options(const recipe::Collection& collection) {
  std::vector<std::string> options{std::string("from-source=") +
                                   (collection.from_source == "compiled" ? "compiled" : "all")};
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
  for (const fs::path& path : collection.files) {
    if (is_foreign_lock(path)) read_foreign_lock(path, listed);
  }
  if (!listed.digests.empty() && listed.hashes_required_at.empty() && stated.requirements.empty() &&
      collection.files.size() == 1)
    listed.hashes_required_at = collection.files.front().filename();
  append(listed.requirements, stated.requirements);
  append(listed.constraints, stated.constraint_lines);
  listed.prereleases = listed.prereleases || stated.prereleases;
  planner::plan_each(listed.requirements,
                     [&](const std::string& each) { take_requirement(target, each, true, request); });
  for (const std::string& each : listed.places) take_requirement(target, each, false, request);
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
                   .closure = closure_options(collection),
                   .min_age = collection.min_age};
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
