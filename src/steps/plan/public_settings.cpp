#include "steps/plan/public_settings.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <nlohmann/json.hpp>

#include "core/base/process.h"
#include "core/base/text.h"
#include "formats/yaml/document.h"
#include "model/recipe/host_files.h"
#include "model/recipe/keys.h"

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

// "/home/me/job/.." names the host's folders as much as "/home/me" does.
std::string plain_if_path(const std::string& text) {
  if (!text.starts_with('/') || contains_any(text, {" ", "\n", "$", ":"})) return text;
  return (fs::path(text) / "").lexically_normal().parent_path();
}

// The text in which a variable's name is a use of it: the placeholders and the conditions.
void gather_uses(const Json& json, const std::string& key, std::string& uses) {
  static const RE2 placeholder(R"(\$\{\{([^}]*)\}\})");
  if (json.is_string() && key == "when") uses += ' ' + json.get<std::string>();
  if (json.is_string()) {
    re2::StringPiece rest = json.get_ref<const std::string&>();
    for (std::string inner; RE2::FindAndConsume(&rest, placeholder, &inner);) uses += ' ' + inner;
  }
  if (!json.is_structured()) return;
  for (const auto& each : json.items()) gather_uses(each.value(), each.key(), uses);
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
  // A sandbox has /root and /tmp too.
  const fs::path home = plain_if_path(host_variable("HOME").value_or(""));
  if (home.parent_path().has_relative_path()) home_ = home;
  std::vector<std::string> texts;
  if (!paths.empty()) gather_texts(settings, texts);
  for (std::string& text : texts) text = plain_if_path(text);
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

std::string PublicSettings::clean_text(std::string text, bool is_address, bool is_variable) {
  static const RE2 login(
      R"((://)(?:[^/@\s"']|\$\{\{[^}]*\}\})*(?::|%3A)(?:[^/\s"']|\$\{\{[^}]*\}\})*@|(https?://)(?:[^/@\s"']|\$\{\{[^}]*\}\})+@)");
  static const RE2 query(R"(((?:^|://|\}\})[^\s?]*\?)(?:\$\{\{[^}]*\}\}|[^\s#;])+)");
  // In a script a query may be what chooses the file, so only what is named as a secret goes.
  static const RE2 secret_in_query(
      R"((?i)([?&](?:[\w-]*(?:token|signature|secret|password|credential|apikey)|(?:[\w-]*[_-])?(?:key|sig|auth))=))"
      R"((?:\$\{\{[^}]*\}\}|[^\s&"'])+)");
  for (const auto& [renamed, name] : new_names_) {
    if (text == renamed.lexically_relative(folder_) && is_roundabout(text)) return name;
    if (text != renamed && text != renamed / "" && plain_if_path(text) == renamed) return name;
    RE2::GlobalReplace(&text, R"((^|[^\w./-]|file://))" + RE2::QuoteMeta(renamed.native()) + R"(($|[^\w.-]))",
                       R"(\1)" + replace_all(name, "\\", "\\\\") + R"(\2)");
  }
  const std::string before = text;
  if (contains(text, "@")) RE2::GlobalReplace(&text, login, R"(\1\2)");
  if (contains(text, "?")) {
    const bool is_url = is_address || (is_variable && matches_any(text, {"http://*", "https://*"}));
    RE2::GlobalReplace(&text, is_url ? query : secret_in_query, R"(\1)" + hidden);
  }
  text = mask_.apply(text);
  has_hidden_ = has_hidden_ || (text != before && !is_address);
  return text;
}

void PublicSettings::clean(Json& json, const std::string& key, const std::string& section) {
  if (json.is_string()) {
    std::string text = json;
    // cibuildwheel's `environment-pass` brings such values, though a sandbox has no such folder.
    if (section == "env" && !home_.empty() &&
        RE2::GlobalReplace(&text, RE2::QuoteMeta(home_.native()) + R"(($|[^\w.-]))", R"(/local/home\1)") > 0)
      has_hidden_ = true;
    // A record with no label is named after its first values, which are then in every step's name.
    const bool has_users_name =
        matches_any(section, {"env", "vars", "set"}) ||
        (matches_any(section, {"matrix", "all_platforms"}) && !contains(labels, text));
    if (has_users_name && !contains(text, "$") && engine::looks_like_credential(key, text)) {
      json = hidden;
      has_hidden_ = true;
    } else {
      json = clean_text(text, matches_any(key, {"url", "git", "requires", "requirements", "place"}),
                        !matches_any(section, {"env", "config_settings"}));
    }
  }
  if (!json.is_structured()) return;
  for (const auto& each : json.items())
    clean(each.value(), json.is_object() ? each.key() : key, json.is_object() ? key : section);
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

void drop_unused_variables(Json& recipe, Json& set, const Json& others) {
  const Json declared = recipe.value("vars", Json::object());
  recipe.erase("vars");
  std::string uses = "date";
  gather_uses(recipe, "", uses);
  gather_uses(others, "", uses);
  const auto is_used = [&](const std::string& name) {
    return RE2::PartialMatch(uses, R"(\b)" + RE2::QuoteMeta(name) + R"(\b)");
  };
  Json kept = Json::object();
  for (std::size_t known = SIZE_MAX; std::exchange(known, kept.size()) != kept.size();) {
    for (const auto& [name, value] : declared.items()) {
      if (kept.contains(name) || !is_used(name)) continue;
      // The default of one that was set may be as private as any.
      kept[name] = set.contains(name) ? Json("") : value;
      gather_uses(kept[name], "", uses);
    }
  }
  for (const char* list : {"matrix", "all_platforms"}) {
    if (!recipe.contains(list)) continue;
    for (Json& record : recipe[list]) {
      // Without a label, a record is named after its values.
      const Json whole = record.contains("label") ? record : Json::object();
      for (const auto& [name, value] : whole.items()) {
        if (!is_used(name) && !contains(recipe::keys_of_record(), name) && name != "label" && name != "extra")
          record.erase(name);
      }
    }
  }
  const Json all_set = set;
  for (const auto& [name, value] : all_set.items()) {
    if (!is_used(name)) set.erase(name);
  }
  if (!kept.empty()) recipe["vars"] = kept;
}

}  // namespace ww::plan
