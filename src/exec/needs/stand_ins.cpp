#include "exec/needs/stand_ins.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "exec/needs/embedded.h"
#include "exec/needs/misses.h"

namespace ww::needs {

namespace {

std::string stand_in_for(const std::string& file) {
  return stand_in_files + '/' + fs::path(file).filename().native();
}

std::vector<std::string> system_names_of(const std::string& package) {
  std::vector<std::string> names;
  for (const char* start : {"", "lib"}) {
    for (const char* end : {"", "-dev", "-devel", "-static"})
      names.push_back(start + core_of_package(package) + end);
  }
  return names;
}

}  // namespace

std::map<std::string, std::string> standard_files() {
  std::map<std::string, std::string> files;
  const catalog::Catalog built_in;
  for (const catalog::SystemPackage* listed : built_in.all()) {
    for (const std::string& file : listed->standard_files) {
      // ldconfig would open a library there. Linkers find those through LIBRARY_PATH.
      if (!file.ends_with(".so")) files["usr/" + file] = stand_in_for(file);
    }
  }
  return files;
}

std::map<std::string, std::string> stand_ins_for(const catalog::Catalog& catalog,
                                                 const recipe::Variant& variant) {
  std::vector<std::string> commands{"dnf",        "microdnf",       "yum",        "hidden/apk",
                                    "hidden/apt", "hidden/apt-get", "hidden/sudo"};
  for (const catalog::SystemPackage* listed : catalog.all()) {
    if (listed->is_standard && !listed->package.is_in(variant))
      commands.insert(commands.end(), listed->commands.begin(), listed->commands.end());
  }
  std::string packages;
  for (const auto& [name, listed] : catalog.system_names()) {
    const bool is_present = listed == nullptr || listed->package.is_in(variant);
    const char* kind = !is_present && listed->package.is_tool ? "tool" : "library";
    packages += fmt::format("{} {}\n", name, is_present ? "present" : kind);
  }
  // The list need not know what the recipe names itself.
  std::vector<std::string> named = variant.tools;
  for (const recipe::Library& library : variant.libraries) {
    named.push_back(library.name);
    named.insert(named.end(), library.packages.begin(), library.packages.end());
  }
  for (const std::string& spec : named) {
    for (const std::string& name : system_names_of(recipe::package_of(spec))) {
      if (!catalog.system_names().contains(name)) packages += name + " present\n";
    }
  }
  std::map<std::string, std::string> files{
      {stand_in_folder + "/packages", packages},
      {stand_in_prelude, std::string(embedded_files().at("hidden_commands.sh"))}};
  for (const catalog::SystemPackage* listed : catalog.all()) {
    for (const std::string& file : listed->standard_files) {
      if (file.starts_with("include/")) {
        files[stand_in_for(file)] = fmt::format("#include \"/build/prefix/{}\"\n", file);
      } else if (!listed->package.is_in(variant)) {
        files[stand_in_for(file)] = "";
      }
    }
  }
  for (const char* name : {"first/curl", "hidden/rustup", "hidden/wget"})
    files[fmt::format("{}/{}", stand_in_folder, name)] = embedded_files().at("rustup.sh");
  // Nothing reads this file. It puts the guard's state into the step's key.
  if (variant.repair.allow.contains("missing-package")) files[stand_in_folder + "/any-package"] = "";
  // A plan holds these files for each of its steps, so the commands share one script.
  files[stand_in_folder + "/stand_in.sh"] = embedded_files().at("stand_in.sh");
  const std::string caller =
      fmt::format("#!/bin/bash\n. /build/wheelworks/{}/stand_in.sh\n", stand_in_folder);
  for (const std::string& command : commands) files[fmt::format("{}/{}", stand_in_folder, command)] = caller;
  return files;
}

}  // namespace ww::needs
