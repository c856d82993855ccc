// Turns the settings of a build into a form that can be published: as JSON, without comments, logins, secrets
// and the host's paths.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>

#include "core/base/file.h"
#include "core/engine/secret_mask.h"

namespace ww::plan {

using Json = nlohmann::ordered_json;

// Each scalar stays text, and aliases are expanded.
Json yaml_as_json(const std::string& text);
std::string json_as_yaml(const Json& json);

class PublicSettings {
 public:
  // Paths are named from `folder`. `settings` are all that will be published, and `paths` those that they
  // name.
  PublicSettings(fs::path folder, const Json& settings, const std::vector<fs::path>& paths,
                 engine::SecretMask mask);

  // The path from the folder, or one such as /local/1/src if the settings spell out its place on the host.
  std::string name_of(const fs::path& path) const;
  std::string labels;  // of the matrix records

  // Changes every text in it.
  void clean(Json& json, const std::string& key = {}, const std::string& section = {});
  // Whether clean() has taken something out that a build may have used.
  bool has_hidden() const { return has_hidden_; }
  std::string clean_lock(std::string text) const;

 private:
  std::string clean_text(std::string text, bool is_address, bool is_variable);

  fs::path folder_;
  fs::path home_;
  std::map<fs::path, std::string> new_names_;
  engine::SecretMask mask_;
  bool has_hidden_ = false;
};

// Removes the recipe's `vars` that neither it nor `others` use, and their values in `set`. They were for the
// sections that a statement leaves out, such as the address that `notify` posts to.
void drop_unused_variables(Json& recipe, Json& set, const Json& others);

}  // namespace ww::plan
