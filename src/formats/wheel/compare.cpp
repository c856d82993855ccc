// Pairs the wheels of two releases. compare_pair.cpp compares each pair.
#include "formats/wheel/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/stop_scope.h"
#include "core/base/text.h"
#include "formats/packaging/metadata.h"
#include "formats/packaging/platform.h"
#include "formats/packaging/requirement.h"
#include "formats/packaging/version.h"
#include "formats/wheel/compare_pair.h"

namespace ww::wheel {
namespace {

using packaging::Platform;

// One wheel, as far as its name tells.
struct Named {
  std::string file;
  WheelName name;
  fs::path path;                   // of a new one
  std::optional<Platform> oldest;  // of its Linux platforms
  std::string requires_python;     // of a new one

  explicit Named(const std::string& file_name) : file(file_name), name(WheelName::parse(file_name)) {
    for (const std::string& tag : name.platforms) {
      const std::optional<Platform> platform = Platform::parse(tag);
      if (platform && (!oldest || platform->minor < oldest->minor)) oldest = platform;
    }
  }
  std::string project() const { return packaging::normalize_project_name(name.distribution); }
  packaging::Version version() const {
    return packaging::Version::parse(name.version).value_or(packaging::Version{});
  }
  bool runs_on_machine_of(const Named& old) const {
    return name.is_pure() || (oldest && old.oldest && oldest->architecture == old.oldest->architecture);
  }
  bool runs_on_libc_of(const Named& old) const {
    const auto is_musl = [](const Named& each) { return each.oldest->libc == packaging::Libc::musl; };
    return name.is_pure() || (runs_on_machine_of(old) && is_musl(*this) == is_musl(old));
  }
};

// The Pythons that a wheel's tags and Requires-Python admit. A tag with no end stands for all up to 3.15.
std::vector<std::string> pythons_of(const WheelName& name, const std::string& requires_python) {
  constexpr unsigned newest = 15;
  std::vector<std::string> pythons;
  for (std::string tag : name.pythons) {
    if (!matches_any(tag, {"py*"}) && !name.is_abi3()) {
      tag = replace_all(tag, "graalpy", "gp") + (name.abis.front().ends_with('t') ? "t" : "");
      const auto python = packaging::Interpreter::of_tag(tag);
      if (!python || python->is_admitted_by(requires_python)) pythons.push_back(tag);
      continue;
    }
    for (unsigned minor = 6; minor <= newest; ++minor) {
      const packaging::Interpreter python{.minor = minor,
                                          .free_threaded = name.abis == std::vector<std::string>{"abi3t"}};
      if (name.supports(python.tag()) && python.is_admitted_by(requires_python) &&
          !contains(pythons, python.tag()))
        pythons.push_back(python.tag());
    }
  }
  return pythons;
}

std::string requires_python_of(const WheelFile& wheel) {
  return packaging::parse_metadata(wheel.read_info("METADATA")).requires_python;
}

bool serves(const Named& wheel, const std::string& python) {
  const auto known = packaging::Interpreter::of_tag(python);
  return contains(pythons_of(wheel.name, wheel.requires_python), python) ||
         (known && wheel.name.supports(python) && known->is_admitted_by(wheel.requires_python));
}

// The last release that is not newer than `version`, or else the last of all.
std::vector<Named> release_before(std::vector<Named> wheels, const packaging::Version& version) {
  const auto rank = [&](const Named& each) {
    const packaging::Version own = each.version();
    return std::tuple(own == version || (!own.pre && !own.dev), own <= version, own);
  };
  const packaging::Version chosen = std::ranges::max_element(wheels, {}, rank)->version();
  std::erase_if(wheels, [&](const Named& each) { return each.version() != chosen; });
  return wheels;
}

// Of wheels that differ only in their build tag, an installer takes the last.
std::vector<Named> last_builds(std::vector<Named> wheels) {
  std::ranges::stable_sort(wheels, std::greater{}, [](const Named& each) {
    return std::tuple(!each.name.build.empty(), std::strtol(each.name.build.c_str(), nullptr, 10),
                      each.name.build);
  });
  std::set<std::string> seen;
  std::erase_if(wheels, [&](const Named& each) {
    WheelName name = each.name;
    name.build.clear();
    return !seen.insert(name.file_name()).second;
  });
  return wheels;
}

class Comparer {
 public:
  Comparer(const CompareOptions& options, Comparison& result) : options_(options), result_(result) {}

  void compare_release(const std::vector<Named>& news, std::vector<Named> olds) {
    // Beside compiled wheels, a pure one is for the other systems.
    const auto is_pure = [](const Named& each) { return each.name.is_pure(); };
    if (!std::ranges::all_of(olds, is_pure) && std::ranges::none_of(news, is_pure))
      std::erase_if(olds, is_pure);
    for (const Named& old : olds) {
      StopScope::check();
      std::vector<const Named*> fitting;
      for (const Named& each : news) {
        if (each.runs_on_libc_of(old)) fitting.push_back(&each);
      }
      // An installer prefers a compiled wheel.
      std::ranges::stable_sort(fitting, {}, [&](const Named* each) {
        // Of those it takes one for the very Python, and the newest level that the old wheel's users have.
        const long above =
            each->oldest && old.oldest ? static_cast<long>(each->oldest->minor) - old.oldest->minor : 0;
        const bool is_general = each->name.is_abi3() || each->name.abis.front() == "none";
        return std::tuple(each->name.is_pure(), above > 0, is_general, std::abs(above));
      });
      if (!fitting.empty()) {
        compare_with_any(old, fitting);
      } else if (old.name.is_pure()) {
        lose_coverage("platform", old, "there is no longer a wheel for every platform");
        compare_with_any(old, {&news.front()});
      } else if (std::ranges::any_of(news, [&](const Named& each) { return each.runs_on_machine_of(old); })) {
        const bool is_musl = old.oldest.value().libc == packaging::Libc::musl;
        lose_coverage("libc", old,
                      fmt::format("there is no wheel for {} on {}", is_musl ? "musl" : "glibc",
                                  old.oldest.value().architecture));
      } else {
        lose_coverage("platform", old, "there is no wheel for " + old.oldest.value().architecture);
      }
    }
  }

 private:
  void lose_coverage(const std::string& kind, const Named& old, const std::string& text) {
    if (options_.is_whole) result_.differences.push_back({.kind = kind, .old_wheel = old.file, .text = text});
  }

  void compare_with_any(const Named& old, const std::vector<const Named*>& fitting) {
    const auto find_for = [&](const std::string& python) {
      return std::ranges::find_if(fitting, [&](const Named* each) { return serves(*each, python); });
    };
    std::vector<std::string> pythons = pythons_of(old.name, "");
    std::optional<WheelFile> file;
    // Only the file of a wheel for several Pythons can say which those are.
    if (pythons.size() > 1 || (!pythons.empty() && find_for(pythons.front()) != fitting.end()))
      pythons = pythons_of(old.name, requires_python_of(file.emplace(options_.find_old(old.file))));
    std::vector<const Named*> counterparts;
    for (const std::string& python : pythons) {
      const auto found = find_for(python);
      if (found == fitting.end()) {
        lose_coverage("python", old,
                      fmt::format("there is no wheel for {}{}", python,
                                  old.oldest ? " on " + old.oldest->architecture : ""));
      } else if (!contains(counterparts, *found)) {
        counterparts.push_back(*found);
      }
    }
    for (const Named* each : counterparts) compare_two(old, file.value(), *each);
  }

  void compare_two(const Named& old, const WheelFile& old_file, const Named& now) {
    std::vector<Difference> found = compare_pair(old_file, WheelFile(now.path));
    if (old.oldest && now.oldest && old.oldest->libc &&
        (!now.oldest->libc || now.oldest->minor > old.oldest->minor)) {
      found.insert(found.begin(),
                   {.kind = "glibc",
                    .text = fmt::format("it needs {}, where {} was enough",
                                        now.oldest->libc ? now.oldest->level() : "the system that built it",
                                        old.oldest->level())});
    }
    for (Difference& each : found) std::tie(each.old_wheel, each.new_wheel) = std::tie(old.file, now.file);
    append(result_.differences, std::move(found));
    result_.pairs.emplace_back(old.file, now.file);
  }

  const CompareOptions& options_;
  Comparison& result_;
};

}  // namespace

void CompareOptions::take_old_wheels_at(const fs::path& place) {
  const std::vector<fs::path> paths = wheels_at(place);
  old_wheels = transformed(paths, [](const fs::path& path) { return path.filename().native(); });
  find_old = [folder = paths.front().parent_path()](const std::string& name) { return folder / name; };
}

bool Comparison::has_losses() const {
  return std::ranges::any_of(differences, &Difference::is_loss);
}

Comparison compare(const CompareOptions& options) {
  const auto is_for_linux = [](const Named& each) { return each.oldest || each.name.is_pure(); };
  std::map<std::string, std::vector<Named>> news;  // by project
  for (const fs::path& path : options.new_wheels) {
    Named wheel(path.filename());
    if (!is_for_linux(wheel)) continue;
    wheel.path = path;
    wheel.requires_python = with_context(wheel.file, [&] { return requires_python_of(WheelFile(path)); });
    news[wheel.project()].push_back(wheel);
  }
  std::map<std::string, std::vector<Named>> olds;
  for (const std::string& file : options.old_wheels) {
    if (const Named wheel(file); is_for_linux(wheel)) olds[wheel.project()].push_back(wheel);
  }
  Comparison result;
  bool has_compared = false;
  for (auto& [project, wheels] : news) {
    if (!olds.contains(project)) continue;
    has_compared = true;
    const packaging::Version newest = std::ranges::max_element(wheels, {}, &Named::version)->version();
    std::erase_if(wheels, [&](const Named& each) { return each.version() != newest; });
    Comparer(options, result)
        .compare_release(last_builds(wheels), last_builds(release_before(olds.at(project), newest)));
  }
  for (const auto& [project, wheels] : olds) {
    if (options.counts_projects && !news.contains(project))
      result.differences.push_back(
          {.kind = "project", .old_wheel = wheels.back().file, .text = "there is no wheel of " + project});
  }
  if (!has_compared) {
    const auto projects = transformed(news, [](const auto& each) { return each.first; });
    throw Error(Fault::input,
                projects.empty() ? "none of the new wheels is for Linux"
                                 : "there is no older wheel for Linux of " + list_some(projects),
                "name a folder that holds the wheels to compare with");
  }
  return result;
}

std::vector<fs::path> wheels_at(const fs::path& place) {
  std::error_code absent;
  if (fs::is_regular_file(place, absent)) return {place};
  std::vector<fs::path> wheels;
  for (const std::string& name :
       fs::is_directory(place, absent) ? list_folder(place) : std::vector<std::string>{}) {
    if (name.ends_with(".whl") && !name.starts_with('.')) wheels.push_back(place / name);
  }
  if (wheels.empty())
    throw Error(Fault::input, fmt::format("there is no wheel at {}", place.native()),
                "name a wheel, or a folder of them, such as wheelhouse or a published `latest`");
  return wheels;
}

}  // namespace ww::wheel
