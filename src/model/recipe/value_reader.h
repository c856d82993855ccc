// Reads the kinds of value that recipes hold, with variables filled in.
//
// As with yaml::Value, an absent or wrong value reads as nullopt or empty, and a wrong one is reported.
#pragma once

#include "model/recipe/recipe.h"
#include "model/recipe/substitution.h"

namespace ww::recipe {

class ValueReader {
 public:
  // Paths start from the recipe's folder, but those in `other_file` from that file's.
  ValueReader(Substitution& substitution, Diagnostics& diagnostics, Recipe& recipe, fs::path other_file)
      : substitution_(substitution),
        diagnostics_(diagnostics),
        folder_(recipe.folder),
        other_file_(std::move(other_file)),
        files_(*recipe.files) {}

  Diagnostics& diagnostics() { return diagnostics_; }
  const HostFiles& files() const { return files_; }

  // For yaml::Value's own readers, as in filled(value).boolean().
  yaml::Value filled(const yaml::Value& value);
  // Not empty, on one line, and not such that a program would take it for an option.
  std::optional<std::string> line(const yaml::Value& value);
  std::vector<std::string> lines(const yaml::Value& value);
  std::optional<Located> located(const yaml::Value& value);
  // Each item of a list that is such a line.
  std::vector<Located> located_lines(const yaml::Value& value);
  std::vector<Located> images(const yaml::Value& value);
  std::vector<Located> pythons(const yaml::Value& value);
  std::vector<Located> architectures(const yaml::Value& value);

  fs::path absolute(const std::string& path, const yaml::Value& value) const;
  std::optional<fs::path> existing_path(const yaml::Value& value);
  std::vector<fs::path> existing_files(const yaml::Value& value);
  std::vector<Patch> patches(const yaml::Value& value);

  Template text(const yaml::Value& value, AllowedNames scope);
  Template script(const yaml::Value& value, AllowedNames scope);
  Condition condition(const yaml::Value& value, AllowedNames scope);
  // From the keys `requires`, `constraints` and `prereleases`. `options` are the section's.
  Requirements requirements(const yaml::Mapping& section, AllowedNames scope, const StepOptions& options);

  // Reports a name that would not be safe as a file name. `noun` is what it names.
  void check_name(const std::string& name, const Location& where, std::string_view noun);

 private:
  fs::path folder_of(const yaml::Value& value) const;
  std::vector<Located> without_repeats(std::vector<Located> items);

  Substitution& substitution_;
  Diagnostics& diagnostics_;
  fs::path folder_;
  fs::path other_file_;
  HostFiles& files_;
};

inline constexpr std::string_view name_letters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-";

}  // namespace ww::recipe
