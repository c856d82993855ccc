// Reads what build_description.cpp has written.
#include "core/base/bytes.h"
#include "steps/plan/build_description.h"
#include "steps/plan/description_fields.h"

namespace ww::plan {
namespace {

template <class Action>
auto reading_description(const Action& action) try {
  return action();
} catch (const nlohmann::json::exception& error) {
  throw Error(Fault::input, std::string("this is no description of a build: ") + error.what());
}

// The recipe's folder lies so deep that no path from it reaches the top.
fs::path described_path(const std::string& name) {
  fs::path folder = recipe::HostFiles::nowhere;
  for (int depth = 0; depth < 32; ++depth) folder /= "in";
  const fs::path path = (folder / name).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

std::string text_of_file(const Json& file) {
  if (file.contains("settings")) return json_as_yaml(file.at("settings"));
  if (file.contains("requirements")) return join(file.at("requirements"), "\n") + '\n';
  return from_base64(file.at("base64").get<std::string>());
}

void add_members(const Json& described, recipe::Recipe& recipe) {
  if (!recipe.collection) return;
  recipe.collection->only = nlohmann::json(described.at("package")).get<recipe::BuiltPackage>();
  for (const Json& each : described.at("members")) {
    const auto package = nlohmann::json(each.at("package")).get<recipe::BuiltPackage>();
    recipe.collection->first_versions[package.name] = package.first_version;
    recipe.members[package.id()] =
        recipe::parse_member(recipe, package.name, package.file.empty() ? "" : package.version,
                             transformed(each.at("records"), json_as_yaml));
  }
}

}  // namespace

DescribedBuild::DescribedBuild(const Json& description) : description_(std::make_shared<Json>(description)) {
  reading_description([&] {
    step = description.at("step");
    description.at("pythons").get_to(pythons);
    description.at("architectures").get_to(architectures);
    has_hidden = description.at("has_hidden");
    makes_sdist = description.at("sdist");
    system_packages = transformed(description.at("system_packages"), json_as_yaml);
    for (const Json& source : description.at("sources")) {
      const std::string name = source.at("path");
      const auto holds_it = [&](const LocalInput& each) {
        return !each.digests.empty() && recipe::lies_in(described_path(name), described_path(each.name));
      };
      // They are sorted, so a folder comes before those in it.
      auto outer = std::ranges::find_if(local_inputs, holds_it);
      if (outer == local_inputs.end())
        outer = local_inputs.insert(outer, {.name = name, .left_out = source.at("left_out")});
      outer->digests.merge(source.at("sha256").get<std::set<std::string>>());
    }
  });
}

std::vector<recipe::Recipe> DescribedBuild::load_recipes(const std::vector<fs::path>& places) const {
  return reading_description([&] {
    std::map<fs::path, std::string> texts;
    for (const Json& file : description_->at("files"))
      texts[described_path(file.at("path"))] = text_of_file(file);
    std::map<fs::path, recipe::HostFiles::GivenSource> sources;
    for (std::size_t index = 0; index < local_inputs.size(); ++index)
      sources[described_path(local_inputs[index].name)] = {places.at(index), local_inputs[index].digests};
    const auto files = std::make_shared<recipe::HostFiles>(texts, sources);
    std::vector<recipe::Recipe> loaded;
    for (const auto& [name, each] : description_->at("recipes").items()) {
      auto options = nlohmann::json(each.at("options")).get<recipe::LoadOptions>();
      if (!options.overrides.empty()) options.overrides = described_path(options.overrides);
      const recipe::RecipeText text{
          .path = described_path(each.at("path")), .text = json_as_yaml(each.at("settings")), .files = files};
      add_members(each, loaded.emplace_back(recipe::parse_recipes({text}, options).front()));
      if (loaded.back().name != name)
        throw Error(Fault::input, "the description has another recipe under the name " + name);
    }
    return loaded;
  });
}

lock::LockPolicy DescribedBuild::lock_policy() const {
  return reading_description([&] {
    std::map<std::string, lock::Lock> locks;
    for (const auto& [name, each] : description_->at("recipes").items())
      locks[name] = lock::parse_lock(each.at("lock"), "the pins of " + name);
    return lock::LockPolicy{.frozen = true, .given = locks, .has_gaps = true};
  });
}

}  // namespace ww::plan
