// The key `collection`, its overrides, and the recipe that each of its packages gets.
#include <fmt/core.h>

#include <algorithm>

#include "core/base/lists.h"
#include "core/base/text.h"
#include "formats/packaging/requirement.h"
#include "model/recipe/sections.h"

namespace ww::recipe {
namespace {

using yaml::Node;

// What a collection's recipe gives to all of its packages, and an override to one.
const std::vector<std::string> shared_keys{"vars", "tools", "libraries", "prepare", "build", "repair"};
const std::vector<std::string> own_keys{"source", "test", "cibuildwheel"};

const std::vector<std::string> joined_keys{"tools",   "requires", "constraints", "allow",
                                           "exclude", "secrets",  "patches"};

// The first key that a package's own settings and the collection both set, and that no level of the override
// settles.
std::optional<std::string> first_clash(const Node& own, const Node& shared,
                                       const std::vector<const Node*>& levels) {
  for (const auto& [key, value] : shared.entries) {
    const Node* other = own.find(key->text);
    if (other == nullptr || contains(joined_keys, key->text)) continue;
    std::vector<const Node*> inner;
    for (const Node* level : levels) {
      if (const Node* found = level->find(key->text)) inner.push_back(found);
    }
    if (other->kind == Node::Kind::mapping && value->kind == Node::Kind::mapping) {
      if (const auto clash = first_clash(*other, *value, inner)) return key->text + '.' + *clash;
    } else if (inner.empty() && (other->text != value->text || value->text.empty())) {
      return key->text;
    }
  }
  return std::nullopt;
}

bool names_other_source(const Node& source) {
  return std::ranges::any_of(std::array{"url", "git", "path"},
                             [&](const char* key) { return source.find(key) != nullptr; });
}

// The override as a whole, and then each of its `versions`.
std::vector<const Node*> levels_of(const Node& root) {
  std::vector<const Node*> levels{&root};
  if (const Node* versions = root.find("versions"))
    append(levels, transformed(versions->entries, &Node::KeyValue::value));
  return levels;
}

Override::Level read_level(const yaml::Value& value, const std::string& specifiers) {
  Keys keys{"published", "upstream_tests", "imports"};
  keys.insert(keys.end(), shared_keys.begin(), shared_keys.end());
  keys.insert(keys.end(), own_keys.begin(), own_keys.end());
  // The last are the collection's to choose, but `init pypi:NAME` writes them.
  if (specifiers.empty())
    keys.insert(keys.end(), {"versions", "name", "python", "image", "arch", "all_platforms"});
  const yaml::Mapping section = value.mapping(keys);
  Override::Level level{.specifiers = specifiers,
                        .runs_upstream_tests = section["upstream_tests"].boolean(),
                        .replaces_settings = section["cibuildwheel"].boolean() == false};
  const auto is_set = [&](const std::string& key) { return section[key].present(); };
  if (std::ranges::any_of(shared_keys, is_set) || std::ranges::any_of(own_keys, is_set) ||
      level.runs_upstream_tests == true)
    level.is_published = false;
  if (const std::optional<bool> published = section["published"].boolean()) {
    if (*published && level.is_published)
      section["published"].fail_key("a published wheel is not built, so the other keys would do nothing",
                                    "remove either");
    level.is_published = published;
  }
  if (section["imports"]) level.imports = section["imports"].texts();
  for (const yaml::Field& field :
       section["source"].is_mapping() ? section["source"].fields() : std::vector<yaml::Field>{}) {
    level.has_other_source = level.has_other_source || contains(std::array{"url", "git", "path"}, field.name);
    if (level.has_other_source && !specifiers.empty())
      field.value.fail_key("another source has a version of its own", "name it outside `versions`");
    level.has_patches = level.has_patches || field.name == "patches";
  }
  return level;
}

Override read_override(const HostFiles& files, const fs::path& path, Diagnostics& diagnostics) {
  Override read{.path = path, .text = files.read(path)};
  const auto document = yaml::Document::parse(read.text, fs::proximate(path), diagnostics);
  const yaml::Value top(document, diagnostics);
  read.levels.push_back(read_level(top, ""));
  for (const yaml::Field& field : top.fields()) {
    if (field.name != "versions") continue;
    for (const auto& [specifiers, value] : field.value.fields()) {
      if (specifiers.find_first_of("<>=!~") != 0)
        value.fail_key("this does not specify versions", "write it as '<2' or '==1.4.*'");
      read.levels.push_back(read_level(value, specifiers));
    }
  }
  return read;
}

std::map<std::string, Override> read_overrides(const HostFiles& files, const fs::path& folder,
                                               const Location& where, Diagnostics& diagnostics) {
  std::map<std::string, Override> overrides;
  const auto names = files.list(folder);
  if (!names) {
    diagnostics.add(where, fmt::format("there is no folder {} of overrides", folder.native()),
                    "it holds a NAME.yaml for each package that needs one");
    return overrides;
  }
  for (const fs::path name : *names) {
    if (name.extension() != ".yaml" && name.extension() != ".yml") continue;
    const auto [other, is_new] = overrides.emplace(packaging::normalize_project_name(name.stem().native()),
                                                   read_override(files, folder / name, diagnostics));
    if (!is_new)
      diagnostics.add(
          where, fmt::format("{} and {} are for one package", other->second.path.native(), name.native()),
          "keep one");
  }
  return overrides;
}

// The entries of a mapping that have one of these keys.
Node part_of(const Node& node, const std::vector<std::string>& keys) {
  Node part = node;
  std::erase_if(part.entries, [&](const Node::KeyValue& each) { return !contains(keys, each.key->text); });
  return part;
}

}  // namespace

Override::Level Override::for_version(const std::string& version) const {
  Level all;
  for (const Level& level : levels) {
    if (!level.holds_for(version)) continue;
    if (level.is_published) all.is_published = level.is_published;
    if (level.runs_upstream_tests) all.runs_upstream_tests = level.runs_upstream_tests;
    if (level.imports) all.imports = level.imports;
    all.replaces_settings = all.replaces_settings || level.replaces_settings;
    all.has_other_source = all.has_other_source || level.has_other_source;
    all.has_patches = all.has_patches || level.has_patches;
  }
  return all;
}

bool Override::Level::holds_for(const std::string& version) const {
  return specifiers.empty() || (!version.empty() && packaging::Requirement("a" + specifiers).admits(version));
}

Override::Level Collection::override_for(const std::string& project, const std::string& version) const {
  const Override* found = find_value(overrides, project);
  return found == nullptr ? Override::Level{} : found->for_version(version);
}

std::optional<Collection> read_collection(ValueReader& reader, const yaml::Value& value,
                                          const LoadOptions& options) {
  if (!value) return std::nullopt;
  const yaml::Mapping section = value.mapping(keys_of("collection"));
  Collection collection{
      .files = reader.existing_files(section["requirements"]),
      .requirements = reader.requirements(section, {}, {}),
      .from_source = reader.filled(section["from_source"]).choice(from_source_choices).value_or("compiled"),
      .min_age = reader.filled(section["min_age"]).duration()};
  if (!section["requirements"] && !section["requires"] && !section.can_lack("requirements"))
    value.fail("the collection names no package", "give it `requirements`, a file, or `requires`, a list");
  if (!options.from_source.empty()) collection.from_source = options.from_source;
  for (const std::string& path : options.constraints)
    collection.requirements.constraints.push_back({.path = path});
  const std::optional<std::string> named = reader.line(section["overrides"]);
  if (named || !options.overrides.empty()) {
    const fs::path folder =
        options.overrides.empty() ? reader.absolute(*named, value) : fs::path(options.overrides);
    collection.overrides = read_overrides(
        reader.files(), folder, options.overrides.empty() ? section["overrides"].where() : Location{},
        reader.diagnostics());
  }
  return collection;
}

namespace {

// `holds` says which levels of the override apply.
Variant parse_levels(const Recipe& recipe, const std::string& project, const std::string& version,
                     const std::string& settings, const std::function<bool(const Override::Level&)>& holds) {
  Diagnostics diagnostics;
  const auto parse = [&](const std::string& text, const std::string& name) {
    return yaml::Document::parse(text, name, diagnostics);
  };
  const yaml::Document head = parse(fmt::format("name: {0}\nsource: {{pypi: {0}}}\nvars: {{version: {1}}}\n",
                                                yaml::quote(project), yaml::quote(version)),
                                    project);
  const yaml::Document own = parse(settings, "the cibuildwheel settings of " + project);
  const yaml::Document shared = parse(recipe.text.text, recipe.path);
  const Override* found = find_value(recipe.collection.value().overrides, project);
  const yaml::Document special =
      found != nullptr ? parse(found->text, fs::proximate(found->path)) : parse("", "");

  std::vector<Node> layers{head.root(), own.root(), part_of(shared.root(), shared_keys)};
  std::vector<std::string> keys = shared_keys;
  append(keys, own_keys);
  const std::vector<const Node*> levels = levels_of(special.root());
  std::vector<const Node*> holding;
  for (std::size_t index = 0; found != nullptr && index < levels.size(); ++index) {
    if (!holds(found->levels.at(index))) continue;
    holding.push_back(levels[index]);
    const Node* source = levels[index]->find("source");
    for (Node& lower : layers) {
      if (source != nullptr && names_other_source(*source))
        std::erase_if(lower.entries, [](const Node::KeyValue& each) { return each.key->text == "source"; });
    }
    layers.push_back(part_of(*levels[index], keys));
  }
  if (const auto key = first_clash(own.root(), part_of(shared.root(), shared_keys), holding)) {
    throw Error(
        Fault::input,
        fmt::format("the collection's `{}` would replace what the settings of {} have there", *key, project),
        fmt::format(
            "give that key its value in {0}.yaml; `wheelworks init --print pypi:{0}` shows the package's own",
            project));
  }
  layers.push_back(part_of(head.root(), {"vars"}));
  const auto merged = yaml::Document::merge(layers, joined_keys);
  LoadOptions options{.set = recipe.options.set, .date = recipe.date, .allowed = recipe.options.allowed};
  Recipe member{.path = recipe.path,
                .folder = recipe.folder,
                .date = recipe.date,
                .files = recipe.files,
                .options = options};
  load_document(merged, member, found != nullptr ? fs::proximate(found->path) : "", diagnostics);
  diagnostics.throw_if_any();
  Variant variant = std::move(member.variants.front());
  variant.label = variant.package = project;
  // The joint test holds each wheel to the version that was chosen.
  variant.repair.allow.insert("mixed-versions");
  variant.repair.allow.insert(options.allowed.begin(), options.allowed.end());
  return variant;
}

}  // namespace

Member parse_member(const Recipe& recipe, const std::string& project, const std::string& version,
                    const std::vector<std::string>& records) {
  const auto holds = [&](const Override::Level& level) { return level.holds_for(version); };
  Member member{.records = records};
  std::map<std::string, int> counts;  // by architecture
  for (const std::string& text : records) {
    Variant& variant = member.variants.emplace_back(parse_levels(recipe, project, version, text, holds));
    if (const int number = ++counts[variant.architectures.at(0).text]; number > 1)
      variant.label += fmt::format(".{}", number);
  }
  return member;
}

void check_overrides(const Recipe& recipe) {
  for (const auto& [project, special] : recipe.collection.value().overrides) {
    for (const Override::Level& level : special.levels) {
      parse_levels(recipe, project, "0", "",
                   [&](const Override::Level& each) { return each.specifiers.empty() || &each == &level; });
    }
  }
}

}  // namespace ww::recipe
