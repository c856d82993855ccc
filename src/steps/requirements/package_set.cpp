#include "steps/requirements/package_set.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "formats/packaging/version.h"
#include "steps/builder/builder.h"
#include "steps/builder/script_steps.h"
#include "steps/requirements/closure.h"
#include "steps/requirements/embedded.h"
#include "steps/requirements/index.h"
#include "steps/requirements/requirement_files.h"

namespace ww::requirements {

engine::Step index_step(const builder::Builder& builder, const image::Python& python, engine::StepInfo info,
                        engine::OperationPtr operation) {
  return {.info = std::move(info),
          .operation = std::move(operation),
          .inputs = {{host_python_input, builder.image.host_python(python)}}};
}

// An entry that no run has used since an upgrade may still be there, so later versions come first. The pins
// that another question uses come last.
std::vector<lock::PinnedFile> earlier_pins(const planner::Planner& planner, const lock::Key& key) {
  std::multimap<std::pair<bool, std::optional<packaging::Version>>, lock::PinnedFile, std::greater<>> ranked;
  for (const auto& [other, entry] : planner.answers().lock.entries) {
    lock::Key alike = other;
    alike.own_wheels = key.own_wheels;
    alike.digest = key.digest;
    if (alike != key) continue;
    const bool is_free = !planner.pinned().entries.contains(other);
    for (const lock::PinnedFile& file : entry.files)
      ranked.emplace(std::pair(is_free, packaging::Version::parse(file.version)), file);
  }
  return transformed(ranked, [](const auto& each) { return each.second; });
}

StepId fetch_sdist(const builder::Builder& builder, const std::string& label, const lock::PinnedFile& file) {
  planner::Planner& planner = builder.planner;
  return planner.add(index_step(builder, builder::some_python(builder),
                                planner.info("", "fetch " + label, "fetch " + file.file),
                                fetch_packages_operation(planner.services(), {file})));
}

Sdist plan_sdist(const builder::Builder& builder, const lock::Key& key, const recipe::PypiSource& source) {
  if (const auto& chosen = source.chosen) {
    const lock::PinnedFile file{builder.variant.package, chosen->version, chosen->file, chosen->sha256};
    return {.step = fetch_sdist(builder, file.name, file),
            .file = file,
            .published_modules = chosen->published_modules};
  }
  const std::string label = key.name();
  const std::string& requirement = source.requirement;
  const std::string compare_on = source.like_published ? builder.image.platform().architecture : "";
  planner::Planner& planner = builder.planner;
  const image::Python python = builder::some_python(builder);
  const auto query = [&] {
    return index_step(builder, python, planner.info("", "find " + label, "find the sdist of " + requirement),
                      find_sdist_operation(planner.services(), requirement, compare_on));
  };
  std::vector<std::string> asked{"pypi " + requirement};
  if (source.like_published) asked.emplace_back("published modules");
  const auto pinned =
      planner.pin<lock::PinnedArchive>({.key = key, .asked = asked, .make_query = query, .is_shared = true});
  return {.step = fetch_sdist(builder, label, pinned.file),
          .file = pinned.file,
          .published_modules = pinned.published_modules};
}

PackageRequest request_for(std::string purpose, const recipe::Requirements& requirements,
                           const recipe::Variables& variables, std::vector<std::string> more) {
  RequirementFiles files{.constraints = requirements.constraints,
                         .env = recipe::expand(requirements.env, variables)};
  for (std::string& requirement : recipe::expand(requirements.specs, variables)) {
    if (const std::optional<std::string> path = recipe::file_of_requirement(requirement)) {
      files.requirements.push_back(recipe::RequirementFile::at(*path, requirements.folder));
    } else {
      more.push_back(std::move(requirement));
    }
  }
  return {.purpose = std::move(purpose),
          .requirements = std::move(more),
          .files = std::move(files),
          .constraint_lines = requirements.constraint_lines,
          .prereleases = requirements.prereleases};
}

PackageSet::PackageSet(InstallTarget target, PackageRequest request)
    : target_(std::move(target)), purpose_(request.purpose) {
  const std::optional<recipe::Collection>& collection = target_.builder.planner.recipe().collection;
  if (request.is_for_build && collection && collection->from_source == "all")
    from_source_ = closure_options(*collection);
  if (request.requirements.empty() && request.files.requirements.empty()) return;
  FileContents listed = request.contents ? *request.contents : read_requirement_files(target_, request.files);
  // To pip one --hash means --require-hashes. That says nothing of what comes from outside the file.
  if (request.requirements.empty() && request.files.requirements.size() == 1 && !listed.digests.empty() &&
      listed.hashes_required_at.empty())
    listed.hashes_required_at = shown_name(request.files.requirements.front());
  append(request.requirements, listed.requirements);
  request.constraint_lines.insert(request.constraint_lines.begin(), listed.constraints.begin(),
                                  listed.constraints.end());
  request.prereleases = request.prereleases || listed.prereleases;
  if (request.requirements.empty()) return;

  OwnWheels own(target_, request.files.source);
  own.warnings = listed.warnings;
  own.stated = request.requirements;
  append(own.stated, request.constraint_lines);
  target_.supply.await_siblings();
  planner::plan_each(request.requirements, [&](std::string& each) { each = own.add_direct(each); });
  std::erase(request.requirements, "");
  if (request.requirements.empty()) return;
  planner::plan_each(request.requirements, [&](const std::string& each) { own.add_sibling(each); });
  while (!wheels_) {
    const auto pinned = target_.builder.planner.pin<lock::PinnedResolution>(question_for(request, own));
    check_pinned_files(target_, listed, pinned.files);
    if (!build_what_lacks(pinned, own)) wheels_ = gather(pinned, own);
  }
}

planner::Question PackageSet::question_for(const PackageRequest& request, const OwnWheels& own) const {
  const std::set<std::string> distinct(request.requirements.begin(), request.requirements.end());
  planner::Question question{.asked = {distinct.begin(), distinct.end()}};
  for (const std::string& constraint : request.constraint_lines)
    question.asked.push_back("constraint " + constraint);
  if (request.prereleases) question.asked.emplace_back("with pre-releases");
  append(question.asked, from_source_);
  // Own wheels are named without their versions, which may change with each commit.
  for (const auto& [project, wheel] : own.by_project) {
    question.asked.push_back(join_names(
        {"with our own " + project, lock::join_fact(wheel.metadata.requires_dist)}, ", which needs "));
  }
  const packaging::Platform platform = target_.builder.image.platform();
  question.asked.push_back("for " + platform.tag());
  question.key = {
      .kind = lock::Kind::requirements,
      .record = target_.builder.record,
      .python = target_.python.tag(),
      .architecture = platform.architecture,
      .libc = platform.libc == packaging::Libc::musl ? "musl" : "",
      .purpose = purpose_,
      .own_wheels = join(transformed(own.by_project, [](const auto& each) { return each.first; }), " ")};
  question.is_shared = true;
  question.make_query = [this, &request, &own, key = question.key] { return make_query(request, own, key); };
  return question;
}

engine::Step PackageSet::make_query(const PackageRequest& request, const OwnWheels& own,
                                    const lock::Key& key) const {
  WheelQuery query{.python = target_.python,
                   .platform = target_.builder.image.platform(),
                   .requirements = request.requirements,
                   .constraints = request.constraint_lines,
                   .prereleases = request.prereleases,
                   .release = target_.python.release,
                   .preferred = request.preferred,
                   .siblings = target_.supply.sibling_projects(),
                   .closure = from_source_};
  if (const auto& collection = target_.builder.planner.recipe().collection)
    query.min_age = collection->min_age;
  for (const auto& [project, wheel] : own.by_project) query.own.push_back(wheel.metadata);
  for (const std::string& project : own.passed_over) query.siblings.erase(project);
  for (const lock::PinnedFile& file : earlier_pins(target_.builder.planner, key)) {
    if (!contains(query.preferred, file.name, &lock::PinnedFile::name)) query.preferred.push_back(file);
  }
  std::string action = fmt::format("resolve {} requirements", purpose_);
  // These words are a part of the step's name, which the history knows it by.
  if (!own.by_project.empty()) action += " with " + count_of(own.by_project.size(), "own wheel");
  return index_step(target_.builder, target_.python, target_.info(action, action),
                    resolve_wheels_operation(target_.builder.planner.services(), query));
}

bool PackageSet::build_what_lacks(const lock::PinnedResolution& answer, OwnWheels& own) {
  const std::size_t before = own.by_project.size();
  planner::plan_each(answer.siblings, [&](const std::string& project) { own.add_sibling(project); });
  planner::plan_each(answer.files, [&](const lock::PinnedFile& file) {
    files_.push_back(file);
    if (own.add_sibling(file.name)) return;
    if (from_source_.empty()) {
      if (!file.file.ends_with(".whl"))
        own.add_built(file.name, target_.supply.build_sdist(
                                     target_, file.name, fetch("fetch the sdist of " + file.name, {file})));
    } else if (const std::optional<StepId> wheel = target_.supply.build_member(target_, file, answer)) {
      own.add_built(file.name, *wheel);
    }
  });
  return own.by_project.size() > before;
}

StepId PackageSet::fetch(const std::string& action, const std::vector<lock::PinnedFile>& files) const {
  planner::Planner& planner = target_.builder.planner;
  return planner.add(index_step(target_.builder, target_.python, target_.info(action, action),
                                fetch_packages_operation(planner.services(), files)));
}

StepId PackageSet::gather(const lock::PinnedResolution& answer, const OwnWheels& own) const {
  planner::Planner& planner = target_.builder.planner;
  const std::string action = fmt::format("gather {} requirements", purpose_);
  engine::Step step{.info = target_.info(action, action)};
  std::vector<std::string> lacking = answer.siblings;
  for (const lock::PinnedFile& file : answer.files) {
    if (!file.file.ends_with(".whl")) lacking.push_back(file.name);
  }
  if (!lacking.empty()) {
    step.operation = planner::failing_operation(
        fmt::format("the requirements need {}, and nothing in this run gives that", join(lacking, ", ")),
        "name its recipe in the same command, or pin afresh with `wheelworks lock --upgrade`");
    return planner.add(std::move(step));
  }
  const StepId fetched = fetch(fmt::format("fetch {} requirements", purpose_), answer.files);
  if (answer.own.empty() && own.warnings.empty()) return fetched;
  step.inputs["index"] = fetched;
  for (const std::string& project : answer.own)
    step.inputs["own " + project] = own.by_project.at(project).step;
  const auto texts = transformed(own.warnings, &engine::Finding::text);
  step.operation = engine::make_operation(
      "gather requirements", {{"warnings", join(texts, "\n")}},
      [warnings = own.warnings](const engine::StepContext& context) {
        return engine::Result{
            .output = context.store.put_tree(planner::merge_inputs(context, planner::Clash::is_error)),
            .warnings = warnings};
      });
  return planner.add(std::move(step));
}

StepId PackageSet::env() const {
  const std::string packages = script::paths::in + "/packages";
  script::ScriptStep install = builder::bare_step(
      target_.builder, target_.info(purpose_ + "-env", fmt::format("make {} environment", purpose_)),
      &target_.python);
  if (wheels_) install.mount("packages", *wheels_, packages);
  // Bytecode is the same for every architecture, and slow to make under emulation.
  if (const std::optional<StepId> twin =
          wheels_ ? target_.builder.image.native_twin(target_.python) : std::nullopt)
    install.step.inputs.at("python") = *twin;
  for (const char* name : {"make_env.py", "install_wheel.py"})
    install.spec.helper_files[name] = embedded_files().at(name);
  install.spec.script = fmt::format("\"$PYTHON\" {}/make_env.py {} {}\n", script::paths::helpers,
                                    script::paths::python_env, packages);
  install.spec.output = script::paths::python_env;
  return target_.builder.add(install);
}

StepId plan_env(const InstallTarget& target, PackageRequest request) {
  return planner::step_or_placeholder([&] { return PackageSet(target, std::move(request)).env(); });
}

}  // namespace ww::requirements
