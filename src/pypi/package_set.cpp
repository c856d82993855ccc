#include "pypi/package_set.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "pypi/embedded.h"
#include "pypi/index.h"

namespace ww::pypi {
namespace {

engine::Step index_step(image::StepFactory& factory, const image::Python& python, engine::StepInfo info,
                        std::shared_ptr<const engine::Operation> operation) {
  return {.info = std::move(info),
          .operation = std::move(operation),
          .inputs = {{host_python_input, factory.image().host_python(python)}}};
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

Sdist plan_sdist(image::StepFactory& factory, const std::string& label, const recipe::PypiSource& source) {
  const std::string& requirement = source.requirement;
  const std::string compare_on = source.like_published ? factory.image().platform().architecture : "";
  query::Planner& planner = factory.planner();
  const image::Python python = factory.some_python();
  const auto query = [&] {
    return index_step(factory, python, planner.info("", "find " + label, "find the sdist of " + requirement),
                      find_sdist_operation(planner.services(), requirement, compare_on));
  };
  std::vector<std::string> asked{"pypi " + requirement};
  if (source.like_published) asked.emplace_back("published modules");
  const auto pinned = planner.pin<lock::PinnedArchive>({.name = label, .asked = asked, .make_query = query});
  if (!pinned.answer) return {.step = pinned.query};
  const lock::PinnedFile& file = pinned.answer->file;
  const StepId archive =
      planner.add(index_step(factory, python, planner.info("", "fetch " + label, "fetch " + file.file),
                             fetch_packages_operation(planner.services(), {file})));
  return {.step = archive, .file = file, .published_modules = pinned.answer->published_modules};
}

PackageSet::Request request_for(std::string purpose, const recipe::Requirements& requirements,
                                const recipe::Variables& variables, std::vector<std::string> more) {
  for (std::string& requirement : recipe::expand(requirements.specs, variables))
    more.push_back(std::move(requirement));
  return {.purpose = std::move(purpose),
          .requirements = std::move(more),
          .constraints = requirements.constraints,
          .constraint_lines = requirements.constraint_lines,
          .prereleases = requirements.prereleases};
}

PackageSet::PackageSet(image::StepFactory& factory, image::Python python, const Request& request)
    : factory_(factory), python_(std::move(python)), purpose_(request.purpose) {
  if (request.requirements.empty()) return;
  std::vector<std::string> constraints =
      read_constraints(request.constraints, factory.planner().diagnostics());
  constraints.insert(constraints.end(), request.constraint_lines.begin(), request.constraint_lines.end());
  const std::set<std::string> distinct(request.requirements.begin(), request.requirements.end());
  std::vector<std::string> asked(distinct.begin(), distinct.end());
  for (const std::string& constraint : constraints) asked.push_back("constraint " + constraint);
  if (request.prereleases) asked.emplace_back("with pre-releases");
  asked.push_back("for " + factory.image().platform().tag());

  query::Planner& planner = factory.planner();
  const auto pinned = planner.pin<lock::PinnedFiles>(
      {.name = entry_name(), .asked = asked, .make_query = [&] { return make_query(request, constraints); }});
  resolved_ = pinned.answer.has_value();
  if (!pinned.answer) {
    step_ = pinned.query;
    return;
  }
  files_ = pinned.answer->files;
  const std::string action = fmt::format("fetch {} requirements", purpose_);
  step_ = planner.add(index_step(factory, python_, planner.info(factory.target(&python_), action, action),
                                 fetch_packages_operation(planner.services(), files_)));
}

std::string PackageSet::entry_name() const {
  return fmt::format("{} {} requirements", factory_.target(&python_), purpose_);
}

engine::Step PackageSet::make_query(const Request& request,
                                    const std::vector<std::string>& constraints) const {
  WheelQuery query{.python = python_,
                   .platform = factory_.image().platform(),
                   .requirements = request.requirements,
                   .constraints = constraints,
                   .prereleases = request.prereleases,
                   .release = python_.release};
  if (request.extends != nullptr) {
    query.preferred = request.extends->files_;
  } else if (const lock::Entry* earlier = factory_.planner().previous(entry_name())) {
    query.preferred = earlier->files;
  }
  const std::string action = fmt::format("resolve {} requirements", purpose_);
  return index_step(factory_, python_, factory_.planner().info(factory_.target(&python_), action, action),
                    resolve_wheels_operation(factory_.planner().services(), query));
}

StepId PackageSet::env() const {
  if (step_ && !resolved_) return *step_;
  const std::string packages = script::paths::in + "/packages";
  script::ScriptStep install =
      factory_.bare_step(factory_.planner().info(factory_.target(&python_), purpose_ + "-env",
                                                 fmt::format("make {} environment", purpose_)),
                         &python_);
  if (step_) install.mount("packages", *step_, packages);
  for (const char* name : {"make_env.py", "install_wheel.py"})
    install.spec.helper_files[name] = embedded_files().at(name);
  install.spec.script = fmt::format("\"$PYTHON\" {}/make_env.py {} {}\n", script::paths::helpers,
                                    script::paths::python_env, packages);
  install.spec.output = script::paths::python_env;
  return factory_.planner().add(install.finish(factory_.planner()));
}

}  // namespace ww::pypi
