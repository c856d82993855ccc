// The sections that make wheels and deliver them: `prepare`, `build`, `repair`, `test`, `publish` and
// `notify`.
#include <fmt/core.h>

#include <algorithm>

#include "model/recipe/sections.h"

namespace ww::recipe {
namespace {

// A key that would have no effect is a fault, so that nobody relies on it.
std::vector<std::string> read_extras(ValueReader& reader, const yaml::Value& value) {
  std::vector<std::string> extras = reader.lines(value);
  for (const std::string& extra : extras) {
    if (extra.find_first_not_of(name_letters) == std::string::npos) continue;
    value.fail(fmt::format("`{}` is not the name of an extra", extra),
               "write several as a list: [test, plot]");
  }
  return extras;
}

std::set<std::string> read_allowed(ValueReader& reader, const yaml::Mapping& repair) {
  std::set<std::string> allowed;
  for (const yaml::Value& item : repair["allow"].list()) {
    if (const auto name = reader.filled(item).choice(guard_names())) allowed.insert(*name);
  }
  if (reader.filled(repair["allow_isa_extensions"]).boolean() == true) allowed.insert("native-cpu");
  if (reader.filled(repair["allow_executable_stack"]).boolean() == true) allowed.insert("executable-stack");
  return allowed;
}

}  // namespace

Prepare read_prepare(ValueReader& reader, const yaml::Value& value, AllowedNames scope) {
  if (!value.is_mapping()) return {.run = reader.script(value, scope)};
  const yaml::Mapping section = value.mapping(keys_of("prepare"));
  const StepOptions options = read_options(reader, section, scope);
  return {.run = reader.script(section.required("run"), scope),
          .reads = read_patterns(reader, section["reads"]),
          .requirements = reader.requirements(section, scope, options),
          .options = options};
}

Build read_build(ValueReader& reader, const yaml::Value& value, AllowedNames scope) {
  const yaml::Mapping section = value.mapping(keys_of("build"));
  Build build;
  for (const auto& [name, item] : section["config_settings"].fields()) {
    for (const yaml::Value& each : item.is_list() ? item.list() : std::vector{item})
      build.config_settings.emplace(name, reader.text(each, scope));
  }
  build.before = reader.script(section["before"], scope);
  build.run = reader.script(section["run"], scope);
  if (section["run"] && !build.config_settings.empty()) {
    section["config_settings"].fail_key("`config_settings` is for the build backend, which `run` replaces",
                                        "pass the settings in the script");
  }
  build.isolated = reader.filled(section["isolated"]).boolean();
  build.frontend = reader.filled(section["frontend"]).choice(frontend_choices).value_or(build.frontend);
  build.files = read_files(reader, section["files"]);
  build.ccache = reader.filled(section["ccache"]).boolean();
  build.nightly = reader.filled(section["nightly"]).boolean().value_or(false);
  build.abi3 = reader.filled(section["abi3"]).boolean().value_or(false);
  build.rust = reader.filled(section["rust"]).boolean();
  build.max_size = reader.filled(section["max_size"]).size();
  build.options = read_options(reader, section, scope);
  build.requirements = reader.requirements(section, scope, build.options);
  build.edits_are_uncommitted = build.expects_extensions = runs_cibuildwheel_commands(build.options);
  return build;
}

Repair read_repair(ValueReader& reader, const yaml::Value& value, AllowedNames scope) {
  const yaml::Mapping section = value.mapping(keys_of("repair"));
  require_partner(section, with_option_keys({"requires", "constraints"}), "run");
  const StepOptions options = read_options(reader, section, scope);
  return {.exclude = reader.lines(section["exclude"]),
          .strip = reader.filled(section["strip"]).boolean().value_or(false),
          .splits_debug = reader.filled(section["debug"]).choice({"split"}).has_value(),
          .allow = read_allowed(reader, section),
          .tag = reader.located(section["tag"]),
          .run = reader.script(section["run"], scope),
          .requirements = reader.requirements(section, scope, options),
          .options = options};
}

std::vector<Test> read_tests(ValueReader& reader, const yaml::Value& value, AllowedNames scope) {
  const std::vector<yaml::Value> items = value && !value.is_list() ? std::vector{value} : value.list();
  std::vector<Test> tests;
  for (const yaml::Value& item : items) {
    const yaml::Mapping section = item.mapping(keys_of("test"));
    if (&item != &items.back() && !section["when"] && !section.can_lack("when")) {
      item.fail("this test has no `when`, so those after it would never run",
                "each Python gets the first test whose `when` holds; put several commands in one `run`");
    }
    const StepOptions options = read_options(reader, section, scope);
    tests.push_back({.requirements = reader.requirements(section, scope, options),
                     .extras = read_extras(reader, section["extras"]),
                     .build_tools = reader.filled(section["build_tools"]).boolean().value_or(false),
                     .run = reader.script(section.required("run"), scope),
                     .options = options});
  }
  return tests;
}

std::optional<Notify> read_notify(ValueReader& reader, const yaml::Value& value) {
  if (!value) return std::nullopt;
  if (!value.is_mapping())
    return Notify{.run = reader.script(value, {}), .options = {.network = Network::host}};
  const yaml::Mapping section = value.mapping(keys_of("notify"));
  const StepOptions options = read_options(reader, section, {});
  Notify notify{.run = reader.script(section.required("run"), {}),
                .requirements = reader.requirements(section, {}, options),
                .options = options};
  const auto refuse_source = [&](const char* key) {
    section[key].fail("`notify` has no $SOURCE, since it must also tell of a source that cannot be had",
                      "name the file by a path from the recipe");
  };
  const auto names_source = [](const Template& spec) {
    return RequirementFile::at(file_of_requirement(spec.text()).value_or(spec.text()), {}).is_in_source;
  };
  if (std::ranges::any_of(notify.requirements.specs, names_source)) refuse_source("requires");
  if (std::ranges::any_of(notify.requirements.constraints, &RequirementFile::is_in_source))
    refuse_source("constraints");
  if (!section["network"]) notify.options.network = Network::host;
  return notify;
}

std::optional<Publish> read_publish(ValueReader& reader, const yaml::Value& value) {
  if (!value) return std::nullopt;
  const yaml::Mapping section = value.mapping(keys_of("publish"));
  if (!section["dir"] || !section["run"]) section.one_of({"dir", "run"});
  if (section["run"]) require_partner(section, {"keep"}, "dir");
  if (section["dir"]) {
    require_partner(section, keys_of_publish_script(), "run");
  }
  const StepOptions options = read_options(reader, section, {});
  Publish publish{.run = reader.script(section["run"], {}),
                  .requirements = reader.requirements(section, {}, options),
                  .options = options,
                  .where = value.key_place()};
  if (const auto dir = reader.line(section["dir"])) {
    // "s3://bucket", and rsync's "host:/srv" or "user@host:wheels".
    if (dir->find(':') < dir->find('/')) {
      section["dir"].fail("`dir` takes a folder of this machine, not a URL",
                          "write a path, or upload the files of $IN/wheels with `run`");
    } else if (dir->starts_with('~') || dir->find('$') != std::string::npos) {
      section["dir"].fail("no shell expands `~` or `$` in `dir`",
                          "write the whole path, or take it from one of `vars` that --set gives");
    }
    publish.dir = reader.absolute(*dir, value);
  }
  if (const auto keep = reader.filled(section["keep"]).number(keep_range.least, keep_range.most))
    publish.keep = static_cast<unsigned>(*keep);
  if (!section["network"]) publish.options.network = Network::host;
  return publish;
}

}  // namespace ww::recipe
