#include "steps/image/oci/inspection.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/base/text.h"
#include "formats/elf/loader_config.h"

namespace ww::image {
namespace {

using store::Tree;

std::vector<std::string> names_in(const Tree& root, const std::string& folder) {
  std::vector<std::string> names;
  const Tree contents = root.subtree(root.resolve(folder).value_or(folder.substr(1)));
  for (const auto& [path, entry] : contents.entries()) {
    if (!contains(path, "/")) names.push_back(path);
  }
  return names;
}

// In the loader's order.
std::vector<std::string> find_library_path(const Tree& root, const Config& config,
                                           const store::Store& store) {
  std::vector<std::string> folders;
  if (config.env.contains("LD_LIBRARY_PATH")) folders = split(config.env.at("LD_LIBRARY_PATH"), ':');
  const auto read = [&](const std::string& path) {
    const store::TreeEntry* entry = root.resolve_file(path);
    return entry != nullptr ? std::optional(store.read_blob(entry->blob.digest)) : std::nullopt;
  };
  append(folders, elf::configured_library_folders({read, std::bind_front(names_in, std::cref(root))}));
  const std::map<std::string, std::string> unusual{
      {"i686", "i386-linux-gnu"}, {"armv7l", "arm-linux-gnueabihf"}, {"ppc64le", "powerpc64le-linux-gnu"}};
  const std::string multiarch = unusual.contains(config.architecture) ? unusual.at(config.architecture)
                                                                      : config.architecture + "-linux-gnu";
  folders.insert(folders.end(), {"/lib/" + multiarch, "/usr/lib/" + multiarch, "/lib64", "/usr/lib64", "/lib",
                                 "/usr/local/lib", "/usr/lib"});
  std::erase_if(folders,
                [&](const std::string& folder) { return !folder.starts_with('/') || !root.resolve(folder); });
  return folders;
}

std::string find_policy(const Tree& root, const Inspection& inspection, const store::Store& store) {
  // The official images say it themselves, but for the oldest under a name that glibc's version replaces.
  const auto declared = inspection.config.env.find("AUDITWHEEL_POLICY");
  if (declared != inspection.config.env.end() && matches_glob("m*linux_*_*", declared->second))
    return declared->second;
  for (const std::string& folder : inspection.library_path) {
    const store::TreeEntry* libc = root.resolve_file(folder + "/libc.so.6");
    if (libc == nullptr) continue;
    std::string minor;
    const RE2 banner(R"(release version 2\.(\d+))", RE2::Latin1);
    if (RE2::PartialMatch(store.read_blob(libc->blob.digest), banner, &minor)) return "manylinux_2_" + minor;
  }
  const bool musl = std::ranges::any_of(names_in(root, "/lib"),
                                        [](const std::string& name) { return name.starts_with("ld-musl-"); });
  return musl ? "musllinux_1_2" : "";
}

std::vector<Python> find_pythons(const Tree& root) {
  std::vector<Python> pythons;
  const RE2 folder(R"((\w+3\d\d?)-(?:cp3\d\d?m?(t?)|(?:pypy3\d\d?_|graalpy)(pp\d+|\d+)(?:_\d+_native)?))");
  for (const std::string& name : names_in(root, paths::pythons)) {
    std::string tag;
    std::string threading;
    std::string abi_release;
    if (!RE2::FullMatch(name, folder, &tag, &threading, &abi_release)) continue;
    std::optional<packaging::Interpreter> python =
        packaging::Interpreter::of_tag(replace_all(tag, "graalpy", "gp") + threading);
    if (!python) continue;
    python->abi_release = abi_release;
    for (const char* program : {"python3", "python"}) {
      const std::string executable = fmt::format("{}/{}/bin/{}", paths::pythons, name, program);
      if (root.resolve_file(executable) == nullptr) continue;
      pythons.push_back({*python, executable});
      break;
    }
  }
  return pythons;
}

void look_into(Python& python, const Tree& root, const store::Store& store) {
  const fs::path prefix =
      fs::path('/' + root.resolve(python.executable).value_or("")).parent_path().parent_path();
  const std::string name = python.is_graalpy() ? fmt::format("python3.{}", python.minor)
                                               : (python.is_cpython() ? "python" : "") + python.version();
  if (const store::TreeEntry* header =
          root.resolve_file((prefix / "include" / name / "patchlevel.h").native())) {
    const RE2 release(R"(#define PY_VERSION\s+"(\d+\.\d+\.\d+))", RE2::Latin1);
    RE2::PartialMatch(store.read_blob(header->blob.digest), release, &python.release);
  }
  const fs::path library = prefix / "lib" / name;
  if (python.is_cpython() && root.resolve_file((library / "os.py").native()) != nullptr &&
      root.resolve_file(
          (library / fmt::format("__pycache__/argparse.cpython-3{}.pyc", python.minor)).native()) == nullptr)
    python.bare_library = '/' + root.resolve(library.native()).value_or("");
}

}  // namespace

Inspection Inspection::of(const Tree& root, Config config, std::vector<Python> listed,
                          const store::Store& store) {
  Inspection inspection{.config = std::move(config),
                        .pythons = listed.empty() ? find_pythons(root) : std::move(listed)};
  for (Python& python : inspection.pythons) look_into(python, root, store);
  inspection.library_path = find_library_path(root, inspection.config, store);
  inspection.policy = find_policy(root, inspection, store);
  const auto has_command = [&](const std::string& name) {
    return std::ranges::any_of(split(inspection.config.env["PATH"], ':'), [&](const std::string& folder) {
      return root.resolve_file(folder + '/' + name) != nullptr;
    });
  };
  inspection.has_git = has_command("git");
  inspection.has_rpm_or_apk = has_command("rpm") || has_command("apk");
  inspection.installs_pythons = has_command("manylinux-interpreters");
  return inspection;
}

std::map<std::string, std::string> Inspection::to_facts() const {
  std::map<std::string, std::string> facts{
      {"architecture", config.architecture}, {"policy", policy}, {"library path", join(library_path, ":")}};
  for (const auto& [name, value] : config.env) facts["variable " + name] = value;
  for (const Python& python : pythons)
    facts["python " + python.version()] =
        join({python.executable, python.release, python.bare_library, python.abi_release}, "\n");
  if (has_git) facts["git"] = "yes";
  if (has_rpm_or_apk) facts["rpm or apk"] = "yes";
  if (installs_pythons) facts["installs Pythons"] = "yes";
  return facts;
}

Inspection Inspection::from_facts(const std::map<std::string, std::string>& facts) {
  Inspection inspection{.config = {.architecture = facts.at("architecture")},
                        .policy = facts.at("policy"),
                        .library_path = split(facts.at("library path"), ':'),
                        .has_git = facts.contains("git"),
                        .has_rpm_or_apk = facts.contains("rpm or apk"),
                        .installs_pythons = facts.contains("installs Pythons")};
  for (const auto& [key, value] : facts) {
    const std::string name = key.substr(key.find(' ') + 1);
    if (key.starts_with("variable ")) inspection.config.env[name] = value;
    if (!key.starts_with("python ")) continue;
    const std::vector<std::string> parts = split(value, '\n');
    inspection.pythons.push_back({packaging::Interpreter::parse(name).value_or(packaging::Interpreter{}),
                                  parts.at(0),
                                  {},
                                  parts.at(1),
                                  parts.at(2)});
    inspection.pythons.back().abi_release = parts.at(3);
  }
  std::ranges::sort(inspection.pythons, {}, [](const Python& python) {
    return std::tuple(python.implementation, python.minor, python.free_threaded);
  });
  return inspection;
}

}  // namespace ww::image
