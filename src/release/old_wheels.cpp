#include "release/old_wheels.h"

#include <algorithm>

#include "base/text.h"
#include "release/versions.h"

namespace ww::release {
namespace {

// What a delivered file is for, whatever its version.
struct Slot {
  std::string project;
  std::string tags;  // a wheel's, which its debugging archive shares; empty for an sdist

  std::strong_ordering operator<=>(const Slot&) const = default;
};

Slot slot_of(const std::string& path) {
  const std::string name = fs::path(path).filename();
  Slot slot{.project = project_and_version(name).first};
  const std::vector<std::string> parts =
      split(replace_all(replace_all(name, ".debug.tgz", ""), ".whl", ""), '-');
  if (!name.ends_with(".tar.gz") && parts.size() > 3) slot.tags = join({parts.end() - 3, parts.end()}, "-");
  return slot;
}

}  // namespace

OldWheels choose_old_wheels(const std::set<std::string>& delivered, const std::vector<std::string>& present,
                            bool is_partial) {
  std::set<Slot> filled;
  std::set<std::string> projects;
  for (const std::string& path : delivered) projects.insert(filled.insert(slot_of(path)).first->project);

  OldWheels old;
  std::set<std::string> unfinished_projects;
  for (const std::string& path : present) {
    const Slot slot = slot_of(path);
    if (delivered.contains(path) || !projects.contains(slot.project)) continue;
    if (filled.contains(slot) || (!is_partial && !slot.tags.empty())) {
      old.replaced.push_back(path);
    } else if (path.ends_with(".whl")) {
      old.unmatched.push_back(path);
      unfinished_projects.insert(slot.project);
    }
  }
  std::erase_if(old.replaced,
                [&](const std::string& path) { return unfinished_projects.contains(slot_of(path).project); });
  return old;
}

OldWheels find_old_wheels(const Destination& destination, bool is_partial,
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
  return choose_old_wheels(delivered, present, is_partial);
}

}  // namespace ww::release
