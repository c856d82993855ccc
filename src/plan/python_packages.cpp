#include "plan/python_packages.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "steps/python_index.h"

namespace ww::plan {
namespace {

engine::Step index_step(Site& site, const PythonInfo& python, engine::StepInfo info,
                        std::shared_ptr<const engine::Operation> operation) {
  return {.info = std::move(info),
          .operation = std::move(operation),
          .inputs = {{steps::host_python_input, site.image().host_python(python)}}};
}

// Without comments, and without the hashes that would make pip demand one for every requirement.
std::vector<std::string> read_constraints(const std::vector<fs::path>& files, Diagnostics& diagnostics) {
  std::vector<std::string> constraints;
  for (const fs::path& file : files) {
    std::string text = read_file(file);
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    const auto source =
        std::make_shared<const SourceText>(SourceText{.name = fs::proximate(file), .content = text});
    int number = 0;
    for (const std::string& whole : split_lines(text)) {
      ++number;
      const std::string line(
          trim(whole.substr(0, std::min({whole.find('#'), whole.find("--hash"), whole.find('\\')}))));
      if (line.starts_with('-')) {
        diagnostics.add({.source = source, .line = number, .column = 1},
                        "a constraints file cannot hold pip options",
                        "list each file under `constraints`, and set the index in pip's own configuration");
      } else if (!line.empty()) {
        constraints.push_back(line);
      }
    }
  }
  return constraints;
}

}  // namespace

PlannedSource plan_sdist(Site& site, const std::string& label, const std::string& requirement) {
  Builder& builder = site.builder();
  const PythonInfo python = site.some_python();
  const auto query = [&] {
    return index_step(site, python, builder.info("", "find " + label, "find the sdist of " + requirement),
                      steps::find_sdist_operation(builder.services(), requirement));
  };
  const auto pinned = builder.pin<recipe::PinnedArchive>(
      {.name = label, .asked = {"pypi " + requirement}, .make_query = query});
  if (!pinned.answer) return {.tree = pinned.query, .resolved = false};
  const recipe::PinnedFile& file = pinned.answer->file;
  const StepId archive =
      builder.add(index_step(site, python, builder.info("", "fetch " + label, "fetch " + file.file),
                             steps::fetch_packages_operation(builder.services(), {file})));
  return {.tree = plan_unpack(builder, label, archive), .archive = file};
}

PackageSet::Request request_for(std::string purpose, const recipe::Requirements& requirements,
                                const recipe::Variables& variables, std::vector<std::string> more) {
  for (std::string& requirement : recipe::expand(requirements.specs, variables))
    more.push_back(std::move(requirement));
  return {.purpose = std::move(purpose),
          .requirements = std::move(more),
          .constraints = requirements.constraints};
}

PackageSet::PackageSet(Site& site, PythonInfo python, const Request& request)
    : site_(site), python_(std::move(python)), purpose_(request.purpose) {
  if (request.requirements.empty()) return;
  const std::vector<std::string> constraints =
      read_constraints(request.constraints, site.scope().diagnostics);
  const std::set<std::string> distinct(request.requirements.begin(), request.requirements.end());
  std::vector<std::string> asked(distinct.begin(), distinct.end());
  for (const std::string& constraint : constraints) asked.push_back("constraint " + constraint);
  asked.push_back(fmt::format("for {}_{}", site.image().policy(), site.image().architecture()));

  Builder& builder = site.builder();
  const auto pinned = builder.pin<recipe::PinnedFiles>(
      {.name = entry_name(), .asked = asked, .make_query = [&] { return make_query(request, constraints); }});
  resolved_ = pinned.answer.has_value();
  if (!pinned.answer) {
    step_ = pinned.query;
    return;
  }
  files_ = pinned.answer->files;
  const std::string action = fmt::format("fetch {} requirements", purpose_);
  step_ = builder.add(index_step(site, python_, builder.info(site.target(&python_), action, action),
                                 steps::fetch_packages_operation(builder.services(), files_)));
}

std::string PackageSet::entry_name() const {
  return fmt::format("{} {} requirements", site_.target(&python_), purpose_);
}

engine::Step PackageSet::make_query(const Request& request,
                                    const std::vector<std::string>& constraints) const {
  steps::WheelQuery query{.platform = {.python = python_.version,
                                       .policy = site_.image().policy(),
                                       .architecture = site_.image().architecture()},
                          .requirements = request.requirements,
                          .constraints = constraints};
  if (request.extends != nullptr) {
    query.preferred = request.extends->files_;
  } else if (const recipe::LockEntry* earlier = site_.builder().previous(entry_name())) {
    query.preferred = earlier->files;
  }
  const std::string action = fmt::format("resolve {} requirements", purpose_);
  return index_step(site_, python_, site_.builder().info(site_.target(&python_), action, action),
                    steps::resolve_wheels_operation(site_.builder().services(), query));
}

StepId PackageSet::env() const {
  if (step_ && !resolved_) return *step_;
  const std::string packages = steps::paths::in + "/packages";
  ScriptStep install = site_.bare_step(site_.builder().info(site_.target(&python_), purpose_ + "-env",
                                                            fmt::format("make {} environment", purpose_)),
                                       &python_);
  if (step_) install.mount("packages", *step_, packages);
  install.spec.helper_files = {steps::helper_file("make_env.py"), steps::helper_file("install_wheel.py")};
  install.spec.script = fmt::format("\"$PYTHON\" {}/make_env.py {} {}\n", steps::paths::helpers,
                                    steps::paths::python_env, packages);
  install.spec.output = steps::paths::python_env;
  return site_.builder().add(install.finish(site_.builder().services()));
}

}  // namespace ww::plan
