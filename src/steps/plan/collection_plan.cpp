#include "steps/plan/collection_plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "exec/planner/trees.h"
#include "formats/packaging/requirement.h"
#include "steps/requirements/package_set.h"

namespace ww::plan {
namespace {

std::string identifier_of(const BuilderPlan& plan, const image::Python& python) {
  const packaging::Platform platform = plan.builder().image.platform();
  return fmt::format("{}-{}linux_{}", python.identifier(),
                     platform.libc == packaging::Libc::musl ? "musl" : "many", platform.architecture);
}

}  // namespace

CollectionPlan::Package CollectionPlan::Package::of(const lock::PinnedFile& file,
                                                    const lock::PinnedResolution& pinned) {
  return {.name = file.name,
          .version = file.version,
          .file = file,
          .may_be_pure = contains(pinned.may_be_pure, file.file),
          .published_modules = value_or(pinned.published_modules, file.file)};
}

CollectionPlan::Package CollectionPlan::Package::of(const recipe::BuiltPackage& built,
                                                    const fs::path& folder) {
  Package package{.name = built.name,
                  .version = built.version,
                  .place = requirements::DirectRequirement::parse(built.place, folder),
                  .may_be_pure = built.may_be_pure,
                  .published_modules = built.published_modules};
  if (!built.file.empty())
    package.file = {built.name, built.version, built.file, Digest::parse(built.sha256).value_or(Digest{})};
  if (package.place) package.place->label = built.name;
  return package;
}

void CollectionPlan::mark_built(const Package& package, const python::PlannedWheel& wheel) {
  planner_.mark_package(wheel.repaired, {.name = package.name,
                                         .version = package.version,
                                         .file = package.file ? package.file->file : "",
                                         .sha256 = package.file ? package.file->sha256.hex() : "",
                                         .place = package.place ? package.place->text : "",
                                         .may_be_pure = package.may_be_pure,
                                         .published_modules = package.published_modules,
                                         .first_version = value_or(first_versions_, package.name)});
}

CollectionPlan::CollectionPlan(VariantPlan& own, release::Candidate& candidate)
    : own_(own),
      context_(own.context()),
      planner_(context_.planner),
      collection_(planner_.recipe().collection.value()),
      candidate_(candidate),
      options_(context_.options) {
  options_.makes_sdist = false;
  first_versions_ = collection_.first_versions;
}

void CollectionPlan::plan() {
  const std::string admitted =
      collection_.only ? "" : requirements::read_foreign_locks(collection_.files).requires_python;
  for (BuilderPlan* plan : own_.builders()) {
    for (const image::Python& python : builder::listed_pythons(plan->builder(), context_.variant.pythons)) {
      if (context_.variant.pythons.empty() && !python.is_admitted_by(admitted)) continue;
      if (builder::is_chosen(plan->builder(), python)) {
        targets_.push_back({.plan = plan, .python = python});
      } else {
        candidate_.withheld_by.insert("--python leaves out some of the recipe's wheels");
      }
    }
  }
  if (collection_.only) {
    for (Target& target : targets_)
      target.packages = {Package::of(*collection_.only, planner_.recipe().folder)};
    return plan_built_packages();
  }
  for (Target& target : targets_) target.pending = planner::pending_query([&] { resolve(target); });
  plan_built_packages();
  if (!targets_.empty()) append(targets_.front().warnings, unused_overrides());
  for (const Target& target : targets_) plan_target(target);
}

// The index says what most releases need. The others' backends are asked, and that may change the closure.
void CollectionPlan::resolve(Target& target) {
  const requirements::InstallTarget install = target.install_target();
  requirements::ClosureRequest request = requirements::closure_request(install, collection_);
  target.warnings = request.listed.warnings;
  planner::plan_each(request.unnamed_places, [&](requirements::DirectRequirement& place) {
    // Its folder's name must not pass for a project's, which may have an override.
    place.label += "-unnamed";
    place.label = metadata_of(target, {.name = place.label, .place = place}).name;
    request.add_place(install, place, true);
  });
  std::vector<Package> own;
  for (const auto& [name, special] : collection_.overrides) {
    if (special.levels.front().has_other_source) own.push_back({.name = name});
  }
  for (const requirements::DirectRequirement& place : request.places) {
    std::erase_if(own, [&](const Package& each) { return each.name == place.label; });
    own.push_back({.name = place.label, .place = place});
  }
  for (const Package& package : own) check_override(install, package);
  request.undescribed = transformed(own, &Package::name);
  take_resolution(target, request, own);
  while (true) {
    const std::size_t known = request.own.size() + request.corrected.size();
    const std::vector<Package> packages = target.packages;
    planner::plan_each(packages, [&](const Package& package) {
      if (package.file) {
        const bool is_patched = collection_.override_for(package.name, package.version).has_patches;
        const auto is_it = [&](const packaging::Metadata& each) {
          return each.name == package.name && each.version == package.version;
        };
        if (!(is_patched && package.is_built()) &&
            !contains(target.resolution.unknown_needs, package.file->file))
          return;
        if (std::ranges::any_of(request.corrected, is_it)) return;
        request.corrected.push_back({.name = package.name,
                                     .version = package.version,
                                     .requires_dist = metadata_of(target, package).requires_dist});
      } else if (contains(request.undescribed, package.name)) {
        const packaging::Metadata metadata = metadata_of(target, package);
        if (metadata.name != package.name)
          requirements::refuse_requirements(
              install,
              Error(Fault::input, fmt::format("the source of {} gives {}", package.name, metadata.name),
                    "correct its name or its place"));
        request.own[package.name] = metadata;
        std::erase(request.undescribed, package.name);
      }
    });
    if (request.own.size() + request.corrected.size() == known) return;
    request.preferred = target.resolution.files;
    take_resolution(target, request, own);
  }
}

void CollectionPlan::check_override(const requirements::InstallTarget& target, const Package& package) const {
  const recipe::Override* special = find_value(collection_.overrides, package.name);
  if (special == nullptr) return;
  const recipe::Override::Level& level = special->levels.front();
  std::string fault;
  if (special->levels.size() > 1) fault = "`versions` is for releases of the index";
  if (level.is_published == package.is_built())
    fault = package.is_built() ? "it has no published wheel there" : "a wheel cannot be built";
  if (level.has_other_source && package.place) fault = "both name a place";
  if (fault.empty()) return;
  requirements::refuse_requirements(
      target, Error(Fault::input,
                    fmt::format("{} is not from the index, so {} cannot apply: {}", package.name,
                                special->path.filename().native(), fault),
                    "change the override, or the requirement"));
}

void CollectionPlan::take_resolution(Target& target, const requirements::ClosureRequest& request,
                                     const std::vector<Package>& own) {
  target.resolution = requirements::pin_closure(target.install_target(), request);
  target.requirements = request.requirements;
  target.packages = transformed(target.resolution.files, [&](const lock::PinnedFile& file) {
    return Package::of(file, target.resolution);
  });
  for (Package package : own) {
    const packaging::Metadata* described = find_value(request.own, package.name);
    if (!contains(target.resolution.own, package.name)) continue;
    if (described != nullptr) package.version = described->version;
    target.packages.push_back(std::move(package));
  }
}

packaging::Metadata CollectionPlan::metadata_of(const Target& target, const Package& package) {
  if (!package.is_built()) {
    requirements::OwnWheel wheel{.step = wheel_at_place(target, package)};
    requirements::read_wheel(target.install_target(), package.name, wheel);
    return wheel.metadata;
  }
  // These records plan no wheel, and the steps that they do plan are the first of those that will.
  return records_of(package, {&target}).at(0)->builders().at(0)->metadata_for(target.python);
}

bool CollectionPlan::is_accepted(const Package& package) const {
  return !package.file || collection_.override_for(package.name, package.version)
                              .is_published.value_or(collection_.from_source == "compiled" &&
                                                     package.file->file.ends_with("-any.whl"));
}

std::optional<StepId> CollectionPlan::build_for_backend(const requirements::InstallTarget& asker,
                                                        const Package& package) {
  backend_names_.insert(package.name);
  if (!package.is_built())
    return is_accepted(package) ? std::nullopt
                                : std::optional(requirements::refuse_ready_made(asker, package.file.value()));
  const Target& target = *std::ranges::find_if(targets_, [&](const Target& each) {
    return each.python.tag() == asker.python.tag() &&
           each.plan->builder().image.platform().tag() == asker.builder.image.platform().tag();
  });
  const std::pair key(&target, package.id());
  if (!backends_.contains(key)) {
    const StepId wheel = planner::step_or_placeholder([&] {
      const python::PlannedWheel& planned =
          records_of(package, {&target}).at(0)->builders().at(0)->wheel_for(target.python).wheel();
      mark_built(package, planned);
      return planned.portable;
    });
    backends_[key] = wheel;
  }
  return backends_.at(key);
}

StepId CollectionPlan::wheel_at_place(const Target& target, const Package& package) {
  return target.plan->build_direct(target.install_target(), package.place.value(), std::nullopt);
}

const recipe::Member& CollectionPlan::member_of(const Package& package, const Target& target) {
  planner::WantedMember wanted{.recipe = planner_.recipe().name,
                               .id = package.id(),
                               .name = package.name,
                               .version = package.file ? package.version : ""};
  for (const Target& each : targets_) wanted.builds.push_back(identifier_of(*each.plan, each.python));
  const recipe::Member* member = find_value(planner_.recipe().members, package.id());
  // A package's settings may ask for the host's variables, so a rebuild reads none.
  if (collection_.only && member == nullptr)
    throw Error(Fault::input, "the statement lacks the settings of " + package.id());
  if (member != nullptr && (collection_.only || member->builds == wanted.builds)) {
    if (!member->fault) return *member;
    throw planner::Unanswered(planner_.add(
        {.info = planner_.info(package.name, "read-settings", "read its settings"),
         .operation = planner::failing_operation(member->fault->message(), member->fault->hint())}));
  }
  // A package from another source has no sdist to wait for, so any step will do as its placeholder.
  wanted.sdist =
      package.file
          ? std::optional(requirements::fetch_sdist(target.plan->builder(), package.name, *package.file))
          : std::nullopt;
  planner_.want_member(wanted);
  throw planner::Unanswered(wanted.sdist ? *wanted.sdist
                                         : target.plan->builder().image.host_python(target.python));
}

std::vector<VariantPlan*> CollectionPlan::records_of(const Package& package,
                                                     const std::vector<const Target*>& targets) {
  const Target& first = *targets.front();
  const std::string architecture = first.plan->builder().image.platform().architecture;
  std::list<WheelFamily>& families = families_.emplace_back();
  const auto build_member = [this](const requirements::InstallTarget& asker, const lock::PinnedFile& file,
                                   const lock::PinnedResolution& pinned) {
    return build_for_backend(asker, Package::of(file, pinned));
  };
  std::vector<VariantPlan*> records;
  for (recipe::Variant variant : member_of(package, first).variants) {
    std::erase_if(variant.pythons, [&](const recipe::Located& python) {
      return !contains(targets, python.text, [](const Target* each) { return each->python.version(); });
    });
    if (variant.pythons.empty() || variant.architectures.at(0).text != architecture) continue;
    if (package.file &&
        first_versions_.try_emplace(package.name, package.version).first->second != package.version)
      variant.label += '-' + package.version;
    variant.images = context_.variant.images;
    recipe::Source& source = variant.source.value();
    if (package.place) {
      source.origin = package.place->source.origin;
      source.subdir = package.place->source.subdir;
    }
    if (auto* sdist = std::get_if<recipe::PypiSource>(&source.origin); sdist != nullptr && package.file) {
      sdist->chosen = {.version = package.version,
                       .file = package.file->file,
                       .sha256 = package.file->sha256,
                       .published_modules = package.published_modules};
      if (package.may_be_pure) {
        variant.repair.allow.insert("pure");
        variant.build.expects_extensions = false;
      }
    }
    const recipe::Variant& kept = planner_.keep(std::move(variant));
    records.push_back(
        &records_.emplace_back(VariantContext{planner_, context_.services, options_, kept, context_.siblings,
                                              sdists_, families, architecture, build_member},
                               candidate_));
  }
  return records;
}

void CollectionPlan::plan_built_packages() {
  // The targets of one platform share a record, so that one abi3 wheel can serve them.
  std::map<std::pair<std::string, std::string>, std::pair<const Package*, std::vector<const Target*>>> groups;
  for (const Target& target : targets_) {
    for (const Package& package : target.packages) {
      if (!package.is_built()) continue;
      auto& [any, targets] = groups[{package.id(), target.plan->builder().name()}];
      any = &package;
      targets.push_back(&target);
    }
  }
  for (const auto& [key, group] : groups) {
    const Package& package = *group.first;
    std::vector<VariantPlan*> records;
    const std::optional<StepId> pending =
        planner::pending_query([&, &targets = group.second] { records = records_of(package, targets); });
    Releases none;
    const std::size_t earlier = candidate_.wheels.size();
    for (VariantPlan* record : records) record->plan_files(none);
    for (std::size_t index = earlier; index < candidate_.wheels.size(); ++index)
      mark_built(package, candidate_.wheels[index]);
    for (VariantPlan* record : records) record->finish(none);
    for (const Target* target : group.second) {
      std::optional<StepId> delivery = pending;
      for (const VariantPlan* record : records)
        delivery = delivery ? delivery : record->delivery_for(target->python);
      if (!delivery) {
        delivery = planner_.add({.info = planner_.info(package.name, "build", "build wheel"),
                                 .operation = planner::failing_operation(
                                     fmt::format("{} is needed, and its `when` leaves it out", package.name),
                                     "leave it out with a marker in the requirements")});
      }
      deliveries_[{target, package.name}] = *delivery;
    }
  }
}

// A misspelt file name must not pass for a package that needs nothing.
engine::Findings CollectionPlan::unused_overrides() const {
  std::vector<std::string> unused;
  for (const auto& [name, special] : collection_.overrides) {
    const auto may_have_it = [&, &project = name](const Target& each) {
      return each.pending || contains(each.packages, project, &Package::name);
    };
    if (!backend_names_.contains(name) && std::ranges::none_of(targets_, may_have_it)) unused.push_back(name);
  }
  if (unused.empty()) return {};
  return {{"unused-override", join(unused, " "),
           "no package of the collection has these overrides: " + list_some(unused)}};
}

void CollectionPlan::plan_target(const Target& target) {
  const requirements::InstallTarget install = target.install_target();
  python::JointTest test{.requirements = target.requirements, .warnings = target.warnings};
  if (target.pending) test.wheels["closure"] = *target.pending;
  engine::Step ready_made{.info = install.info("deliver", "deliver published wheels")};
  std::vector<lock::PinnedFile> published;
  for (const Package& package : target.packages) {
    const recipe::Override::Level special =
        collection_.override_for(package.name, package.file ? package.version : "");
    if (special.imports) test.imports[package.name] = *special.imports;
    if (package.file) test.versions[package.name] = package.version;
    if (!package.is_built() && !is_accepted(package))
      deliveries_[{&target, package.name}] = requirements::refuse_ready_made(install, *package.file);
    if (const StepId* delivery = find_value(deliveries_, {&target, package.name})) {
      test.wheels["wheel of " + package.name] = *delivery;
    } else if (package.file) {
      published.push_back(*package.file);
    } else {
      ready_made.inputs[package.name] =
          planner::step_or_placeholder([&] { return wheel_at_place(target, package); });
    }
  }
  if (!published.empty()) ready_made.inputs["published"] = requirements::fetch_wheels(install, published);
  ready_made.operation = release::deliver_wheels_operation(options_.destination, planner_.recipe().name, {});
  if (!ready_made.inputs.empty()) test.wheels["published"] = planner_.add(std::move(ready_made));

  const recipe::Variables variables = install.builder.variables(&target.python, std::nullopt);
  const std::optional<StepId> tested =
      python::plan_joint_test(install, test, context_.variant.test_for(variables), options_.skips_tests);
  if (tested) candidate_.joint_tests.push_back(*tested);
  for (const auto& [name, step] : test.wheels) own_.add_wheels(target.name() + ' ' + name, step);
  for (const Package& package : target.packages)
    mark_due(target, package,
             test.wheels.at(deliveries_.contains({&target, package.name}) ? "wheel of " + package.name
                                                                          : "published"),
             tested);
  if (target.pending)
    mark_due(target, {.name = target.packages.empty() ? "all packages" : "any more packages"},
             *target.pending, tested);
}

void CollectionPlan::mark_due(const Target& target, const Package& package, StepId delivery,
                              std::optional<StepId> test) {
  planner_.mark_due({.recipe = planner_.recipe().name,
                     .python = target.python.tag(),
                     .platform = target.plan->builder().image.platform().tag(),
                     .delivery = delivery,
                     .test = test,
                     .has_own_tests = true,
                     .package = package.name,
                     .version = package.version,
                     .is_ready_made = !package.is_built()});
}

}  // namespace ww::plan
