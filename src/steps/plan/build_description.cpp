// Writes a description. described_build.cpp reads one.
#include "steps/plan/build_description.h"

#include <algorithm>

#include "core/base/bytes.h"
#include "steps/plan/description_fields.h"

namespace ww::plan {
namespace {

using Form = recipe::HostFiles::Form;

bool builds_nightlies(const recipe::Recipe& recipe) {
  return std::ranges::any_of(recipe.variants, [](const recipe::Variant& each) { return each.build.nightly; });
}

bool builds_for(const recipe::Recipe& recipe, const std::string& architecture) {
  return std::ranges::any_of(recipe.variants, [&](const recipe::Variant& each) {
    return each.architectures.empty() || contains(each.architectures, architecture, &recipe::Located::text);
  });
}

// A collection's lock is as long as its list, and each of its statements needs only a few packages' part.
lock::Lock pins_of_packages(const lock::Lock& all, const planner::Plan& plan,
                            const std::set<std::string>& names) {
  const auto is_theirs = [&](const lock::Key& key) {
    const std::string& label = key.kind == lock::Kind::step ? key.subject
                               : key.record.empty()         ? key.owner
                                                            : key.record;
    return label.empty() ||
           std::ranges::any_of(names, [&](const std::string& name) { return contains(label, name); });
  };
  lock::Lock part;
  for (const auto& [key, entry] : all.entries) {
    if (key.is_download() || key.purpose == "collection" || !is_theirs(key)) continue;
    part.entries[key] = entry;
    for (const lock::Key& download : entry.downloads) {
      if (const lock::Entry* pin = all.find(download)) part.entries[download] = *pin;
    }
  }
  for (const auto& [asked, answering] : plan.shared_pins) {
    const lock::Entry* pin = is_theirs(asked) ? all.find(answering) : nullptr;
    if (pin != nullptr) part.entries[answering] = *pin;
  }
  return part;
}

// Of a recipe or an override. The key stays, since a record's label and an override's effect depend on its
// keys.
Json without_tests(Json settings) {
  if (!settings.is_object()) return settings;
  if (settings.contains("test")) settings["test"] = nullptr;
  for (const char* key : {"matrix", "all_platforms", "versions"}) {
    if (!settings.contains(key)) continue;
    for (Json& each : settings[key]) each = without_tests(each);
  }
  return settings;
}

class Describer {
 public:
  Describer(const RunInputs& run, StepId product) : run_(run), product_(product) {
    std::set<std::string> needed;
    bool is_stamped = false;
    for (const StepId id : engine::closure_of(run.plan.graph, {product})) {
      const engine::Step& step = run.plan.graph[index_of(id)];
      needed.insert(step.info.recipe);
      is_stamped = is_stamped || !step.stamped_date.empty();
      if (const auto* package = find_value(run.plan.packages, id)) packages_[package->id()] = package;
      if (const fs::path* path = find_value(run.plan.snapshots, id))
        sources_[*path].insert(run.digest_of(id));
    }
    for (const recipe::Recipe& recipe : run.recipes) {
      // A nightly's pins on the run's other nightlies follow its version.
      if (!needed.contains(recipe.name) && !(is_stamped && builds_nightlies(recipe))) continue;
      recipes_.push_back(&recipe);
      if (!needed.contains(recipe.name)) note_source_of(recipe);
    }
  }

  Json describe() {
    const engine::StepInfo& info = run_.plan.graph[index_of(product_)].info;
    Json recipes = Json::object();
    for (const recipe::Recipe* recipe : recipes_) recipes[recipe->name] = describe_recipe(*recipe);
    Json files = Json::array();
    for (const auto& [path, kept] : files_) {
      files.push_back(kept.form == Form::yaml ? Json{{"settings", without_tests(yaml_as_json(kept.text))}}
                      : kept.form == Form::requirements ? Json{{"requirements", split_lines(kept.text)}}
                                                        : Json::object());
    }
    Json json{{"step", info.name},
              {"recipes", recipes},
              {"files", files},
              {"system_packages", transformed(run_.system_packages, yaml_as_json)}};
    const auto drop_variables = [&] {
      for (Json& each : json["recipes"])
        drop_unused_variables(each["settings"], each["options"]["set"], json["files"]);
    };
    drop_variables();

    std::vector<fs::path> paths = transformed(files_, [](const auto& each) { return each.first; });
    append(paths, transformed(sources_, [](const auto& each) { return each.first; }));
    PublicSettings names(std::ranges::find(run_.recipes, info.recipe, &recipe::Recipe::name)->folder, json,
                         paths, run_.mask);
    for (const recipe::Recipe* recipe : recipes_)
      names.labels += join(transformed(recipe->variants, &recipe::Variant::label), " ") + ' ';
    add_paths(json, names);
    names.clean(json);
    // Some were used only in a login or a query.
    drop_variables();
    json["has_hidden"] = names.has_hidden();
    add_what_is_no_setting(json, names);
    return json;
  }

 private:
  // Its version is read from there.
  void note_source_of(const recipe::Recipe& nightly) {
    for (const auto& [id, path] : run_.plan.snapshots) {
      const auto is_its = [&, &place = path](const recipe::Variant& each) {
        const auto* local = each.source ? std::get_if<recipe::PathSource>(&each.source->origin) : nullptr;
        return local != nullptr && local->path == place;
      };
      const std::string digest = std::ranges::any_of(nightly.variants, is_its) ? run_.digest_of(id) : "";
      if (!digest.empty()) sources_[path].insert(digest);
    }
  }

  Json describe_recipe(const recipe::Recipe& recipe) {
    Json settings = without_tests(yaml_as_json(recipe.text.text));
    // No wheel depends on these, and they are where a job names its servers.
    for (const char* key : {"publish", "notify", "steps", "test"}) settings.erase(key);
    const Json all = settings;
    for (const auto& [key, value] : all.items()) {
      if (key.starts_with("x-")) settings.erase(key);
    }
    recipe::LoadOptions options = recipe.options;
    options.constraints.clear();
    options.overrides.clear();
    Json json{{"settings", settings}, {"options", nlohmann::json(options)}};
    for (const recipe::Variant& variant : recipe.variants) note_inputs_of(variant);
    if (recipe.collection) narrow_collection(recipe, json);
    for (const auto& [path, kept] : recipe.files->kept()) {
      // A package's own patches have been noted with its record.
      if (!recipe.collection || (kept.form != Form::patch && !contains(recipe.collection->files, path)))
        files_[path] = kept;
    }
    return json;
  }

  void note_inputs_of(const recipe::Variant& variant) {
    std::vector<std::optional<recipe::Source>> all = transformed(variant.libraries, &recipe::Library::source);
    all.push_back(variant.source);
    for (const std::optional<recipe::Source>& source : all) {
      if (!source) continue;
      for (const recipe::Patch& patch : source->patches) files_[patch.path] = {Form::patch, patch.text};
      // Those with no digest are not asked for, but their places must not show.
      if (const auto* path = std::get_if<recipe::PathSource>(&source->origin))
        sources_.try_emplace(path->path);
      const auto* git = std::get_if<recipe::GitSource>(&source->origin);
      for (const std::string& url : git != nullptr ? git->urls : std::vector<std::string>{}) {
        if (!url.starts_with('/') && !url.starts_with("file://")) continue;
        const fs::path path = url.starts_with('/') ? url : url.substr(url.find("//") + 2);
        sources_.try_emplace(path);
        if (url == git->urls.front()) repositories_.insert(path);
      }
    }
  }

  // The description is of a collection that has only the wheel's package.
  void narrow_collection(const recipe::Recipe& recipe, Json& json) {
    const recipe::Collection& collection = recipe.collection.value();
    Json& settings = json["settings"]["collection"];
    for (const char* key : {"requirements", "constraints", "overrides"}) settings.erase(key);
    settings["requires"] = Json::array();
    json["package"] = nlohmann::json(run_.plan.packages.at(product_));
    for (const auto& [id, package] : packages_) {
      const recipe::Member& member = recipe.members.at(id);
      json["members"].push_back(
          {{"package", nlohmann::json(*package)}, {"records", transformed(member.records, yaml_as_json)}});
      for (const recipe::Variant& variant : member.variants) note_inputs_of(variant);
      names_.insert(package->name);
    }
    for (const auto& [name, special] : collection.overrides) {
      // What a backend is resolved to depends on them all.
      if (collection.from_source == "all" || names_.contains(name))
        files_[overrides_ = fs::weakly_canonical(special.path.parent_path()) / special.path.filename()] = {
            Form::yaml, special.text};
    }
  }

  void add_paths(Json& json, const PublicSettings& names) const {
    std::size_t index = 0;
    for (const auto& [path, kept] : files_) json["files"][index++]["path"] = names.name_of(path);
    for (const recipe::Recipe* recipe : recipes_) {
      Json& own = json["recipes"][recipe->name];
      own["path"] = names.name_of(recipe->folder / recipe->path.filename());
      if (recipe->collection && !overrides_.empty())
        own["options"]["overrides"] = names.name_of(overrides_.parent_path());
    }
    Json& sources = json["sources"] = Json::array();
    for (const auto& [path, digests] : sources_) {
      if (digests.empty() && !repositories_.contains(path)) continue;
      sources.push_back({{"path", names.name_of(path)},
                         {"sha256", digests},
                         {"left_out", run_.options.local_sources.own_files_in(path)}});
    }
  }

  void add_what_is_no_setting(Json& json, const PublicSettings& names) const {
    std::size_t index = 0;
    for (const auto& [path, kept] : files_) {
      Json& file = json["files"][index++];
      if (kept.form != Form::patch) continue;
      // JSON takes only UTF-8, and a patch may hold any bytes.
      file.update(
          {{"sha256", Digest::of(kept.text).hex()}, {"base64", to_base64(run_.mask.apply(kept.text))}});
    }
    // make_plan() refuses a Python or an architecture that only the run's other recipes have.
    std::set<std::string> pythons;
    std::set<std::string> architectures;
    for (const recipe::Recipe* recipe : recipes_) {
      const lock::Lock& all = run_.pins_of(recipe->name);
      lock::Lock pins = recipe->collection ? pins_of_packages(all, run_.plan, names_) : all;
      std::erase_if(pins.entries, [](const auto& each) {
        return matches_any(each.first.purpose, {"test", "publish", "notify"});
      });
      json["recipes"][recipe->name]["lock"] = names.clean_lock(lock::format_lock(pins));
      for (const std::string& version : run_.options.pythons) {
        if (run_.plan.pythons.at(recipe->name).contains(version)) pythons.insert(version);
      }
      for (const std::string& architecture : run_.options.architectures) {
        if (builds_for(*recipe, architecture)) architectures.insert(architecture);
      }
    }
    json.update(
        {{"pythons", pythons}, {"architectures", architectures}, {"sdist", run_.options.makes_sdist}});
  }

  const RunInputs& run_;
  StepId product_;
  std::vector<const recipe::Recipe*> recipes_;
  std::map<fs::path, recipe::HostFiles::Kept> files_;
  std::map<fs::path, std::set<std::string>> sources_;  // with the digests of their snapshots
  std::set<fs::path> repositories_;
  // Of a collection.
  std::map<std::string, const recipe::BuiltPackage*> packages_;  // by id
  std::set<std::string> names_;
  fs::path overrides_;  // one of their files
};

}  // namespace

Json describe_build(const RunInputs& run, StepId product) {
  return Describer(run, product).describe();
}

}  // namespace ww::plan
