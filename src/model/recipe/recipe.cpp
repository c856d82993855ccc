// The top level of a recipe, read once for each matrix record.
#include "model/recipe/recipe.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "model/recipe/sections.h"

namespace ww::recipe {
namespace {

constexpr const char* default_image = "manylinux_2_28";

// A key that starts with `x-` is the user's own, to hold anchors.
Keys top_keys(const yaml::Node& root, bool takes_any) {
  Keys keys = keys_of("recipe");
  constexpr std::size_t most_keys = 100;
  for (const yaml::Node::KeyValue& entry : root.entries) {
    const bool is_taken = takes_any || entry.key->text.starts_with("x-");
    if (is_taken && keys.size() < most_keys) keys.emplace_back(entry.key->text);
  }
  return keys;
}

class Loader {
 public:
  Loader(const yaml::Document& document, Recipe& recipe, const LoadOptions& options, Diagnostics& diagnostics,
         fs::path other_file = {})
      : recipe_(recipe),
        other_file_(std::move(other_file)),
        options_(options),
        diagnostics_(diagnostics),
        top_(yaml::Value(document, diagnostics).mapping(top_keys(document.root(), options.only_notify))),
        variables_(declared_variables(top_["vars"].fields())),
        records_(read_matrix(top_["matrix"], diagnostics)),
        usual_count_(records_.size()) {
    append(records_, read_all_platforms(top_["all_platforms"], diagnostics));
  }

  void load() {
    if (!options_.only_notify) check_outline();
    check_step_count();
    Substitution substitution = variables_for({});
    substitution.define("name", top_["name"]);
    ValueReader reader(substitution, diagnostics_, recipe_, other_file_);
    if (const auto name = reader.line(top_.required("name"))) {
      reader.check_name(*name, top_["name"].where(), "recipe");
      recipe_.name = *name;
    }
    substitution.set("name", recipe_.name);
    if (!options_.only_notify) recipe_.publish = read_publish(reader, top_["publish"]);
    if (!options_.only_notify) recipe_.collection = read_collection(reader, top_["collection"], options_);
    recipe_.notify = read_notify(reader, top_["notify"]);
    recipe_.makes_sdist = reader.filled(top_["sdist"]).boolean().value_or(false);
    for (const Record& record : records_) {
      recipe_.variants.push_back(read_variant(record));
      if (yaml::has_plenty(diagnostics_)) break;
    }
    if (diagnostics_.empty()) choose_platforms();
    if (reader.filled(top_["cibuildwheel"]).boolean() == true) follow_cibuildwheel(recipe_);
  }

  Location name_place() const { return top_["name"].where(); }

  std::set<std::string> declared_names() const {
    std::set<std::string> names;
    for (const yaml::Field& field : variables_) names.insert(field.name);
    for (const Record& record : records_) {
      for (const yaml::Field& field : record.variables) names.insert(field.name);
    }
    return names;
  }

 private:
  yaml::Value section(const Record& record, const std::string& key) const {
    return value_or(record.sections, key, top_[key]);
  }

  // All records have been read, so that a fault in any shows in every run. This keeps those of this run.
  void choose_platforms() {
    std::vector<Variant> release;
    bool has_asked_architecture = false;
    for (std::size_t index = usual_count_; index < records_.size(); ++index) {
      if (records_[index].is_extra && !options_.all_platforms) continue;
      for (const Located& each : release.emplace_back(std::move(recipe_.variants[index])).architectures)
        has_asked_architecture = has_asked_architecture || contains(options_.architectures, each.text);
    }
    recipe_.variants.resize(usual_count_);
    if (has_asked_architecture || (options_.all_platforms && !release.empty()))
      recipe_.variants = std::move(release);
  }

  void check_outline() {
    if (top_["collection"]) return check_outline_of_collection();
    if (top_["source"]) return;
    const bool is_misspelt = top_.can_lack("source") || top_.can_lack("collection");
    bool explained = is_misspelt || top_.can_lack("steps");
    for (const Record& record : records_) {
      for (const char* key : {"build", "repair", "test", "sdist"}) {
        if (!section(record, key) || is_misspelt) continue;
        section(record, key)
            .fail_key(fmt::format("`{}` is for wheels, and there is no `source` to make them from", key),
                      "add a top-level `source`, such as {path: .}");
        explained = true;
      }
    }
    const yaml::Value steps = top_["steps"];
    if (!explained && !steps.is_scalar() && !steps.is_list() && steps.fields().empty()) {
      top_.value().fail("the recipe has nothing to build", "add a `source` to make wheels from, or `steps`");
    }
  }

  void check_outline_of_collection() const {
    for (const char* key : {"source", "matrix", "all_platforms", "sdist", "cibuildwheel"}) {
      if (top_[key])
        top_[key].fail_key(
            fmt::format("a collection takes no `{}`", key),
            "list its targets in `python` and `arch`, and what one package needs in its override");
    }
    if (top_["image"].is_list() && top_["image"].list().size() > 1)
      top_["image"].fail("a collection has one image", "write a recipe for each");
  }

  void check_step_count() {
    std::size_t count = top_["steps"].fields().size() * records_.size();
    for (const Record& record : records_) count += section(record, "libraries").fields().size();
    if (count <= limits::steps) return;
    diagnostics_.add(top_["steps"] ? top_["steps"].key_place() : top_.value().where(),
                     fmt::format("the recipe has {} steps and libraries{}; the limit is {}", count,
                                 records_.size() > 1 ? " over its matrix" : "", limits::steps),
                     "split it into several recipes");
    diagnostics_.throw_if_any();
  }

  Substitution variables_for(const Record& record) {
    Substitution substitution(diagnostics_, budget_, record.label);
    for (const auto* fields : {&std::as_const(variables_), &record.variables}) {
      for (const auto& [name, value] : *fields) {
        substitution.define(name, value);
        if (const auto given = options_.set.find(name); given != options_.set.end())
          substitution.set(name, given->second);
      }
    }
    substitution.set("name", recipe_.name);
    substitution.set("date", recipe_.date);
    return substitution;
  }

  Variant read_variant(const Record& record) {
    Substitution substitution = variables_for(record);
    substitution.check_definitions();
    ValueReader reader(substitution, diagnostics_, recipe_, other_file_);
    Variant variant{.label = record.label,
                    .images = reader.images(section(record, "image")),
                    .pythons = reader.pythons(section(record, "python")),
                    .architectures = reader.architectures(section(record, "arch"))};
    if (variant.images.empty()) variant.images.push_back({default_image, top_.value().where()});
    variant.tools = reader.lines(section(record, "tools"));
    if (options_.only_notify) return variant;
    variant.source = read_source(reader, top_["source"], {});

    const AllowedNames shared = with_commit_of(variant.source, {.image = true});
    const AllowedNames per_python = with_commit_of(variant.source, {.python = true, .image = true});
    variant.libraries = read_libraries(reader, section(record, "libraries"), shared);
    variant.prepare = read_prepare(reader, section(record, "prepare"), shared);
    variant.build = read_build(reader, section(record, "build"), per_python);
    variant.repair = read_repair(reader, section(record, "repair"), per_python);
    variant.tests = read_tests(reader, section(record, "test"), per_python);
    variant.steps = read_steps(reader, top_["steps"], shared,
                               variant.source || top_["collection"] || top_.can_lack("source"));
    // It works on each package's source.
    if (top_["collection"]) variant.prepare = {};
    return variant;
  }

  Recipe& recipe_;
  fs::path other_file_;
  const LoadOptions& options_;
  Diagnostics& diagnostics_;
  yaml::Mapping top_;
  std::vector<yaml::Field> variables_;
  std::vector<Record> records_;  // those of `matrix`, and then those of `all_platforms`
  std::size_t usual_count_;      // of the former
  ExpansionBudget budget_;
};

std::string run_date(const LoadOptions& options, Diagnostics& diagnostics) {
  const auto given = options.set.find("date");
  if (given == options.set.end()) return options.date;
  const auto number = parse_unsigned(given->second).value_or(0);
  const std::chrono::year_month_day day{std::chrono::year(static_cast<int>(number / 10000 % 10000)),
                                        std::chrono::month(static_cast<unsigned>(number / 100 % 100)),
                                        std::chrono::day(static_cast<unsigned>(number % 100))};
  if (given->second.size() != 8 || !day.ok()) {
    diagnostics.add({}, fmt::format("--set date={} is not a date", given->second), "write it as YYYYMMDD");
  }
  return given->second;
}

void check_set_names(const Variables& set, const std::set<std::string>& declared, Diagnostics& diagnostics) {
  for (const auto& [name, value] : set) {
    if (declared.contains(name) || name == "date") continue;
    if (is_built_in_variable(name)) {
      diagnostics.add(
          {}, fmt::format("--set cannot change the built-in variable `{}`", name),
          name == variable::python ? "choose Pythons with --python" : "declare one of your own under `vars`");
    } else {
      diagnostics.add({}, fmt::format("--set names `{}`, which is not declared under `vars`", name),
                      yaml::suggest(name, {declared.begin(), declared.end()}, "declared variables"));
    }
  }
}

// What the recipes of one run must agree on.
struct LoadedTogether {
  std::map<std::string, std::string> files_by_name;
  std::set<std::string> declared;
};

Recipe parse_recipe(const RecipeText& file, const LoadOptions& options, LoadedTogether& together,
                    Diagnostics& diagnostics) {
  Recipe recipe{.path = file.path,
                .folder = fs::weakly_canonical(fs::absolute(file.path).parent_path()),
                .digest = Digest::of(file.text),
                .date = run_date(options, diagnostics),
                .files = file.files ? file.files : std::make_shared<HostFiles>(),
                .text = file,
                .options = options};
  const auto document = yaml::Document::parse(file.text, file.path, diagnostics);
  if (document.root().kind != yaml::Node::Kind::mapping) {
    diagnostics.add(
        document.root().where,
        document.root().kind == yaml::Node::Kind::null ? "the recipe is empty" : "this is not a recipe",
        "a recipe has lines such as `name: demo` and `source: {path: .}`; `wheelworks init` writes one");
    diagnostics.throw_if_any();
  }
  Loader loader(document, recipe, options, diagnostics);
  loader.load();
  const std::set<std::string> declared = loader.declared_names();
  together.declared.insert(declared.begin(), declared.end());
  // The rest of --set is for the run's other recipes.
  std::erase_if(recipe.options.set, [&](const auto& variable) {
    return !declared.contains(variable.first) && variable.first != "date";
  });
  for (Variant& variant : recipe.variants)
    variant.repair.allow.insert(options.allowed.begin(), options.allowed.end());
  if (recipe.collection && diagnostics.empty() && !recipe.files->are_given()) check_overrides(recipe);
  const auto [first, is_new] = together.files_by_name.emplace(recipe.name, file.path);
  if (!is_new && !recipe.name.empty()) {
    diagnostics.add(loader.name_place(), fmt::format("{} is also called `{}`", first->second, recipe.name),
                    "recipes that are built together need distinct names");
  }
  return recipe;
}

}  // namespace

void load_document(const yaml::Document& document, Recipe& recipe, const fs::path& other,
                   Diagnostics& diagnostics) {
  Loader(document, recipe, recipe.options, diagnostics, other).load();
}

std::string package_of(const std::string& spec) {
  return to_lower(spec.substr(0, spec.find_first_of(" =<>!~")));
}

bool names_package(const std::vector<std::string>& specs, const std::string& package) {
  return contains(specs, package, package_of);
}

Test Variant::test_for(const Variables& variables) const {
  for (const Test& test : tests) {
    if (&test == &tests.back() || test.options.when.holds(variables)) return test;
  }
  return {};
}

Variant Variant::system_only() const {
  return {.label = label,
          .package = package,
          .images = images,
          .pythons = pythons,
          .architectures = architectures,
          .tools = tools,
          .added_tools = added_tools,
          .libraries = libraries,
          .prepare = prepare,
          .has_stand_ins = has_stand_ins};
}

RecipeText read_recipe(const fs::path& path) {
  return {.path = path, .text = yaml::read_text(path)};
}

std::vector<Recipe> parse_recipes(const std::vector<RecipeText>& texts, const LoadOptions& options) {
  Diagnostics diagnostics;
  LoadedTogether together;
  std::vector<Recipe> recipes;
  for (const RecipeText& file : texts) {
    const std::size_t faults_before = diagnostics.all().size();
    try {
      recipes.push_back(parse_recipe(file, options, together, diagnostics));
    } catch (const Error&) {
      // A fault that ends one file is among the diagnostics, and the next file may have its own.
      if (diagnostics.all().size() == faults_before) throw;
    }
  }
  if (recipes.size() == texts.size() && !options.only_notify)
    check_set_names(options.set, together.declared, diagnostics);
  diagnostics.throw_if_any();
  return recipes;
}

fs::path lock_path_for(const fs::path& recipe_path) {
  fs::path lock = recipe_path;
  if (lock.extension() == ".yaml" || lock.extension() == ".yml") return lock.replace_extension(".lock");
  return lock += ".lock";
}

RequirementFile RequirementFile::at(const std::string& written, const fs::path& folder) {
  for (const std::string_view start : {"$SOURCE/", "${SOURCE}/"}) {
    if (written.starts_with(start))
      return {.path = fs::path(written.substr(start.size())).lexically_normal(), .is_in_source = true};
  }
  return {.path = (folder / written).lexically_normal()};
}

std::optional<std::string> file_of_requirement(std::string_view item) {
  for (const std::string_view start : {"-r", "--requirement=", "--requirement "}) {
    if (item.starts_with(start) && item != start) return std::string(trim(item.substr(start.size())));
  }
  return std::nullopt;
}

}  // namespace ww::recipe
