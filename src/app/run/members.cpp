#include "app/run/members.h"

#include <fmt/core.h>

#include "app/cibuildwheel/generated_recipe.h"
#include "app/cibuildwheel/writer.h"
#include "core/base/log.h"
#include "formats/packaging/requirement.h"

namespace ww::run {

recipe::Member read_member(const Request& request, const recipe::Recipe& recipe,
                           const planner::WantedMember& wanted, const fs::path& sdist) {
  const recipe::Override::Level special = recipe.collection.value().override_for(wanted.name, wanted.version);
  const bool has_own_settings = !special.has_other_source && !special.replaces_settings;
  recipe::Member member{.builds = wanted.builds};
  try {
    const cibuildwheel::MemberSettings settings =
        cibuildwheel::settings_of_member({.project = has_own_settings ? sdist : "",
                                          .host = host_environment(),
                                          .catalog = *request.catalog,
                                          .requirement = wanted.name,
                                          .allowed = request.load.allowed},
                                         wanted.builds, special.runs_upstream_tests == true);
    member = recipe::parse_member(recipe, wanted.name, wanted.version, settings.records);
    member.builds = wanted.builds;
    // Its notes are left out, since those of a hundred packages would bury the warnings.
    for (const std::string& warning : settings.warnings) member.warnings.insert(wanted.name + ": " + warning);
  } catch (const Error& error) {
    if (error.fault() != Fault::input) throw;
    const std::string cure = fmt::format(
        "in {}.yaml among the overrides, `cibuildwheel: false` does without the package's own settings",
        wanted.name);
    member.fault = Error(Fault::step, error.message(), join_names({error.hint(), cure}, "; "));
  }
  return member;
}

recipe::RecipeText recipe_of_requirements(const Request& request, bool is_to_keep) {
  const fs::path first = request.requirement_files.front();
  const std::string name = packaging::Requirement(first.stem().native()).project;
  const auto from_here = [](const std::string& path) { return "./" + fs::proximate(path).native(); };
  std::string keys =
      cibuildwheel::write_list("requirements", transformed(request.requirement_files, from_here));
  if (const recipe::LoadOptions& options = request.load; is_to_keep) {
    keys +=
        cibuildwheel::write_list("constraints", transformed(options.constraints, from_here)) +
        cibuildwheel::write_text("overrides", options.overrides.empty() ? "" : from_here(options.overrides)) +
        cibuildwheel::write_text("from_source", options.from_source);
  }
  // The recipe lies in the current folder, from which pip takes a requirement's path.
  const std::string flat = replace_all(replace_all(fs::proximate(first).native(), "../", ""), "/", "-");
  return {.path = flat + ".yaml",
          .text = cibuildwheel::write_text("name", name.empty() ? "requirements" : name) +
                  cibuildwheel::write_section("collection", keys) +
                  cibuildwheel::write_list("arch",
                                           is_to_keep ? request.architectures : std::vector<std::string>{})};
}

}  // namespace ww::run
