#include "steps/release/old_wheels.h"

#include <re2/re2.h>

#include <map>

#include "core/base/text.h"
#include "formats/packaging/version.h"
#include "steps/release/versions.h"

namespace ww::release {
namespace {

// What a delivered file is for, whatever its version.
struct Slot {
  std::string project;
  std::string flavour;
  std::string tags;  // a wheel's, which its debugging archive shares; empty for an sdist

  std::strong_ordering operator<=>(const Slot&) const = default;
};

// The local label without the parts that change from night to night: "cu118" for "2.0+cu118.g1a2b3c4". A part
// that is not known to change stays, which can only keep a wheel.
std::string flavour_of(const std::string& version) {
  static const RE2 commit_or_date(R"((g|git|h)?[0-9a-f]{7,}|(r|rev|dev|git)\d+|dirty)");
  const auto label = split_once(version, "+");
  std::string flavour;
  for (const std::string& part : split(label ? label->second : "", '.')) {
    // A number counts commits or builds, unless it continues a version, as in "rocm6.1".
    const bool continues_version = matches_glob("*[0-9]", flavour);
    const bool is_count = parse_unsigned(part) && !continues_version;
    if (!is_count && !RE2::FullMatch(part, commit_or_date)) flavour = join_names({flavour, part}, ".");
  }
  return flavour;
}

Slot slot_of(const std::string& path) {
  const std::string name = fs::path(path).filename();
  const auto [project, version] = project_and_version(name);
  Slot slot{.project = project, .flavour = flavour_of(version)};
  const std::vector<std::string> parts =
      split(replace_all(replace_all(name, ".debug.tgz", ""), ".whl", ""), '-');
  if (!name.ends_with(".tar.gz") && parts.size() > 3) slot.tags = join({parts.end() - 3, parts.end()}, "-");
  return slot;
}

// A local label such as "cpu" names a flavour, and says nothing of age. A number that opens it does: in
// "1.0+5.g1a2b3c4" it counts commits.
std::optional<packaging::Version> age_of(const std::string& path) {
  auto version = packaging::Version::parse(project_and_version(fs::path(path).filename()).second);
  if (!version) return std::nullopt;
  const std::string count = version->local.substr(0, version->local.find('.'));
  version->local = parse_unsigned(count) ? count : "";
  return version;
}

}  // namespace

OldWheels choose_old_wheels(const std::set<std::string>& delivered, const std::vector<std::string>& present) {
  std::map<std::string, std::vector<std::pair<Slot, packaging::Version>>> new_by_project;
  for (const std::string& path : delivered) {
    const Slot slot = slot_of(path);
    if (const auto age = age_of(path)) new_by_project[slot.project].emplace_back(slot, *age);
  }

  OldWheels old;
  for (const std::string& path : present) {
    const std::optional<packaging::Version> age = age_of(path);
    if (!age || delivered.contains(path)) continue;
    const Slot slot = slot_of(path);
    bool is_older = false;
    bool is_replaced = false;
    for (const auto& [new_slot, new_age] : new_by_project[slot.project]) {
      if (new_age <= *age) continue;
      is_older = true;
      is_replaced = is_replaced || new_slot == slot;
    }
    if (is_replaced) {
      old.replaced.push_back(path);
    } else if (is_older && path.ends_with(".whl")) {
      old.unmatched.push_back(path);
    }
  }
  return old;
}

OldWheels find_old_wheels(const Destination& destination,
                          const std::function<bool(const fs::path&)>& is_input) {
  const fs::path& folder = destination.folder();
  std::set<std::string> delivered;
  std::set<std::string> projects;
  for (const auto& [path, digest] : destination.delivered()) {
    delivered.insert(path);
    projects.insert(slot_of(path).project);
  }
  if (delivered.empty()) return {};

  std::vector<std::string> present = list_folder(folder);
  if (fs::is_directory(fs::symlink_status(folder / debug_folder))) {
    for (const std::string& name : list_folder(folder / debug_folder))
      present.push_back(fs::path(debug_folder) / name);
  }
  // The tests that read a file come last.
  std::erase_if(present, [&](const std::string& path) {
    std::error_code gone;
    return delivered.contains(path) || !projects.contains(slot_of(path).project) ||
           fs::last_write_time(folder / path, gone) > destination.started() ||
           !is_delivered_file(folder / path) || is_input(folder / path);
  });
  return choose_old_wheels(delivered, present);
}

}  // namespace ww::release
