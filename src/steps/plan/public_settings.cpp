#include "steps/plan/public_settings.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <nlohmann/json.hpp>

#include "core/base/text.h"
#include "formats/yaml/document.h"
#include "model/recipe/host_files.h"

namespace ww::plan {
namespace {

const std::string hidden = "hidden";

Json node_as_json(const yaml::Node& node) {
  using Kind = yaml::Node::Kind;
  if (node.kind == Kind::null) return nullptr;
  if (node.kind == Kind::scalar) return node.text;
  Json json = node.kind == Kind::list ? Json::array() : Json::object();
  for (const yaml::Node* item : node.items) json.push_back(node_as_json(*item));
  for (const auto& [key, value] : node.entries) json[key->text] = node_as_json(*value);
  return json;
}

void gather_texts(const Json& json, std::vector<std::string>& texts) {
  if (json.is_string()) texts.push_back(json);
  if (!json.is_structured()) return;
  for (const Json& each : json) gather_texts(each, texts);
}

// "../src" says nothing of the host, but "../../home/me/src" does.
bool is_roundabout(const fs::path& relative) {
  return relative.native().starts_with("../") &&
         std::ranges::count_if(relative, [](const fs::path& part) { return part != ".."; }) > 1;
}

}  // namespace

Json yaml_as_json(const std::string& text) {
  Diagnostics diagnostics;
  return node_as_json(yaml::Document::parse(text, "", diagnostics).root());
}

std::string json_as_yaml(const Json& json) {
  if (json.is_string()) return yaml::quote(json.get<std::string>());
  if (!json.is_structured()) return json.dump();
  std::vector<std::string> items;
  for (const auto& each : json.items())
    items.push_back((json.is_object() ? yaml::quote(each.key()) + ": " : "") + json_as_yaml(each.value()));
  return json.is_object() ? '{' + join(items, ",\n ") + '}' : '[' + join(items, ", ") + ']';
}

PublicSettings::PublicSettings(fs::path folder, const Json& settings, const std::vector<fs::path>& paths,
                               engine::SecretMask mask)
    : folder_(std::move(folder)), mask_(std::move(mask)) {
  std::vector<std::string> texts;
  if (!paths.empty()) gather_texts(settings, texts);
  for (const fs::path& path : std::set(paths.begin(), paths.end())) {
    const auto is_in_renamed = [&](const auto& each) { return recipe::lies_in(path, each.first); };
    if (std::ranges::any_of(new_names_, is_in_renamed)) continue;
    const fs::path relative = path.lexically_relative(folder_);
    const bool is_spelt_out =
        std::ranges::any_of(texts, [&](const std::string& text) { return contains(text, path.native()); });
    fs::path renamed =
        is_spelt_out || (is_roundabout(relative) && contains(texts, relative.native())) ? path : "";
    // A variable may hold the start of it.
    for (fs::path start = path; start.has_relative_path(); start = start.parent_path()) {
      if (contains(texts, start.native()) || contains(texts, start.native() + '/')) renamed = start;
    }
    if (!renamed.empty())
      new_names_.emplace(renamed,
                         fmt::format("/local/{}/{}", new_names_.size() + 1, renamed.filename().native()));
  }
}

std::string PublicSettings::name_of(const fs::path& path) const {
  for (const auto& [renamed, name] : new_names_) {
    if (recipe::lies_in(path, renamed)) return name + path.native().substr(renamed.native().size());
  }
  return path.lexically_relative(folder_);
}

std::string PublicSettings::clean_text(std::string text, bool is_address) const {
  static const RE2 login(
      R"((://)(?:[^/@\s"']|\$\{\{[^}]*\}\})*(?::|%3A)(?:[^/\s"']|\$\{\{[^}]*\}\})*@|(https?://)(?:[^/@\s"']|\$\{\{[^}]*\}\})+@)");
  static const RE2 query(R"(((?:^|://|\}\})[^\s?]*\?)(?:[^\s#;]|\$\{\{[^}]*\}\})+)");
  // In a script a query may be what chooses the file, so only what is named as a secret goes.
  static const RE2 secret_in_query(
      R"((?i)([?&][\w-]*(?:token|key|sig|signature|secret|password|auth|credential)=)(?:\$\{\{[^}]*\}\}|[^\s&"'])+)");
  for (const auto& [renamed, name] : new_names_) {
    if (text == renamed.lexically_relative(folder_) && is_roundabout(text)) return name;
    RE2::GlobalReplace(&text, R"((^|[^\w./-]|file://))" + RE2::QuoteMeta(renamed.native()) + R"(($|[^\w.-]))",
                       R"(\1)" + replace_all(name, "\\", "\\\\") + R"(\2)");
  }
  if (contains(text, "@")) RE2::GlobalReplace(&text, login, R"(\1\2)");
  if (contains(text, "?")) {
    const bool is_url = is_address || matches_any(text, {"http://*", "https://*"});
    RE2::GlobalReplace(&text, is_url ? query : secret_in_query, R"(\1)" + hidden);
  }
  return mask_.apply(text);
}

void PublicSettings::clean(Json& json, const std::string& key) const {
  if (json.is_string())
    json = clean_text(json, matches_any(key, {"url", "git", "requires", "requirements", "place"}));
  if (!json.is_structured()) return;
  for (const auto& each : json.items()) clean(each.value(), json.is_object() ? each.key() : key);
}

// A lock has a digest of each query in the recipe, which must be that of the query as it is now.
std::string PublicSettings::clean_lock(std::string text) const {
  static const RE2 identity(R"(\b((?:url|git) [^\s?]+\?)[0-9a-f]{12})");
  // An entry's `sum` covers its key, and an entry without one is taken as it is.
  if (contains(text, "?") &&
      RE2::GlobalReplace(&text, identity, R"(\1)" + Digest::of(hidden).short_hex()) > 0)
    RE2::GlobalReplace(&text, R"((?m)^    sum: \w+\n)", "");
  return text;
}

void drop_unused_variables(Json& recipe, Json& set, const std::string& others) {
  const Json declared = recipe.value("vars", Json::object());
  if (!declared.is_object() || declared.empty()) return;
  recipe.erase("vars");
  std::string used = recipe.dump() + others;
  Json kept = Json::object();
  for (std::size_t known = SIZE_MAX; std::exchange(known, kept.size()) != kept.size();) {
    for (const auto& [name, value] : declared.items()) {
      if (kept.contains(name) || !RE2::PartialMatch(used, R"((\b|\\n))" + RE2::QuoteMeta(name) + R"(\b)"))
        continue;
      // The default of one that was set may be as private as any.
      kept[name] = set.contains(name) ? Json("") : value;
      used += kept[name].dump();
    }
  }
  for (const auto& [name, value] : declared.items()) {
    if (!kept.contains(name)) set.erase(name);
  }
  recipe["vars"] = kept;
}

}  // namespace ww::plan
