#include "model/lock/platforms.h"

#include <fmt/core.h>

#include <set>

#include "core/base/host.h"
#include "core/base/text.h"
#include "model/lock/downloads.h"

namespace ww::lock {
namespace {

struct Audience {
  std::set<std::string> architectures;
  bool runs_natively = false;  // a part of an image that is for the host, and not for the wheel
  auto operator<=>(const Audience&) const = default;
};

Audience audience_of(const std::string& name, const Entry& entry) {
  if (DownloadName::parse(name)) return {};
  std::string text = name;
  for (const std::string& line : entry.asked) {
    if (line.starts_with("for ")) text += line;
  }
  Audience audience;
  for (const std::string& architecture : packaging::architectures) {
    if (contains(text, architecture)) audience.architectures.insert(architecture);
  }
  for (const char* part : {" shell", "toolchain", " tools", " git", " ccache"})
    audience.runs_natively = audience.runs_natively || (name.starts_with("image ") && contains(name, part));
  if (name.starts_with("image ") && name.ends_with(" system")) audience.runs_natively = true;
  return audience;
}

}  // namespace

std::string platform_mark(const packaging::Platform& platform) {
  const bool is_musl = platform.libc == packaging::Libc::musl;
  if (!is_musl && platform.architecture == "x86_64") return {};
  return fmt::format(" on {}{}", is_musl ? "musl " : "", platform.architecture);
}

Lock of_other_platforms(const Lock& saved, const Lock& used) {
  if (saved.entries.contains(all_platforms_entry) && !used.entries.contains(all_platforms_entry))
    return saved;
  std::set<Audience> seen{{}, {{host_architecture()}, false}, {{host_architecture()}, true}};
  for (const auto& [name, entry] : used.entries) seen.insert(audience_of(name, entry));
  Lock others;
  for (const auto& [name, entry] : saved.entries) {
    if (seen.contains(audience_of(name, entry))) continue;
    others.entries[name] = entry;
    // A step's list of downloads needs what it names.
    for (const std::string& listed : entry.asked) {
      if (const auto pin = saved.entries.find(listed); pin != saved.entries.end())
        others.entries.insert(*pin);
    }
  }
  return others;
}

}  // namespace ww::lock
