#include "app/cibuildwheel/selection.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <array>

#include "app/cibuildwheel/shell.h"
#include "core/base/text.h"
#include "formats/yaml/reader.h"
#include "steps/image/definition.h"
#include "steps/image/image_plan.h"

namespace ww::cibuildwheel {
namespace {

using Form = ProjectSettings::Form;

struct KnownPython {
  const char* tag;
  Release first = 0;   // that has it, if only as a pre-release
  Release stable = 0;  // the first that builds it unasked
  Release dropped = newest_release + 1;
};

constexpr std::array<KnownPython, 26> interpreters{{
    {"cp27", 0, 0, 200},
    {"cp35", 0, 0, 200},
    {"pp27", 0, 0, 200},
    {"pp36", 0, 0, 200},
    {"cp36", 0, 0, 300},
    {"cp37", 0, 0, 300},
    {"cp38", 0, 0, 400},
    {"cp39"},
    {"cp310", 200, 201},
    {"cp311", 206, 209},
    {"cp312", 213, 215},
    {"cp313", 218, 220},
    {"cp313t", 219, 220, 400},
    {"cp314", 300, 301},
    {"cp314t", 300, 301},
    {"cp315", 400, 402},
    {"cp315t", 400, 402},
    {"pp37", 0, 0, 300},
    {"pp38", 203, 0, 400},
    {"pp39", 204},
    {"pp310", 214},
    {"pp311", 223},
    {"pp312", 403},
    {"gp311_242", 300, 0, 400},
    {"gp312_250", 302},
    {"gp313_253", 403},
}};

// Today's official images lack the Pythons that cibuildwheel has dropped. These tags are the last with them.
std::string tag_of_last_image(const std::string& python_tag) {
  const auto* known = std::ranges::find_if(interpreters, [&](const KnownPython& each) {
    return each.tag == python_tag || std::string(each.tag).starts_with(python_tag + '_');
  });
  if (known == interpreters.end() || known->dropped > newest_release) return {};
  return known->dropped == 300 ? "2025.02.28-1" : "2026.03.01-1";
}

bool is_obsolete(const std::string& tag) {
  return RE2::FullMatch(tag, "[cp]p27|cp35|pp36");
}

std::optional<packaging::Interpreter> interpreter_of(const std::string& tag) {
  return packaging::Interpreter::of_tag(tag.substr(0, tag.find('_')));
}

bool is_in_official_image(const std::string& tag, const std::string& platform) {
  return tag.starts_with("cp") || RE2::FullMatch(platform, "manylinux_(x86_64|aarch64)") ||
         (tag.starts_with("pp") && platform == "manylinux_i686");
}

// What `enable` must name for it.
std::vector<std::string> groups_of(const KnownPython& python, Release release) {
  const std::string tag = python.tag;
  if (tag.starts_with("gp")) return {"graalpy"};
  if (tag.starts_with("pp") && release < 300) return {};
  if (tag.starts_with("pp"))
    return {tag.size() == 4 || (tag == "pp310" && release >= 302) ? "pypy-eol" : "pypy"};
  std::vector<std::string> groups;
  if (release < python.stable) groups.emplace_back("cpython-prerelease");
  if (tag == "cp313t" || (tag == "cp314t" && release == 300)) groups.emplace_back("cpython-freethreading");
  return groups;
}

std::vector<std::string> enabled_groups(const ConfiguredJob& job) {
  std::vector<std::string> groups = raw_words(job.settings.text("enable", Form::words));
  if (job.release >= 300) return groups;
  for (const auto& [name, group] : {std::pair("free-threaded-support", "cpython-freethreading"),
                                    {"prerelease-pythons", "cpython-prerelease"}}) {
    if (yaml::parse_boolean(job.settings.text(name, Form::words)) == true) groups.emplace_back(group);
  }
  return groups;
}

std::vector<std::string> architectures_meant(const std::string& word, const Job& job) {
  const std::string& own = job.architecture;
  std::vector<std::string> all = packaging::architectures;
  if (job.release < 301) std::erase(all, "riscv64");
  if (job.release < 222) std::erase(all, "armv7l");
  if (word == "all") return all;
  if (word == "auto" && job.release < 300 && own == "x86_64") return {own, "i686"};
  if (word == "auto" || word == "auto64" || word == "native") return {own};
  if (word == "auto32") return {own == "x86_64" ? "i686" : "armv7l"};
  return {word};
}

std::string default_image(const Target& target) {
  const Release release = target.job->release;
  if (target.platform.starts_with("musl")) return release < 218 ? "musllinux_1_1" : "musllinux_1_2";
  if (target.architecture == "armv7l") return "manylinux_2_31";
  if (target.architecture == "riscv64") return "manylinux_2_39";
  return release < 300 || (release == 300 && target.architecture == "i686") ? "manylinux2014"
                                                                            : "manylinux_2_28";
}

// An image from a registry is judged once it has been pulled.
bool image_lacks(const std::string& name, const std::string& python) {
  const auto definition = image::built_in(name);
  return definition && !definition->origin && !contains(definition->pythons, python, &image::Python::version);
}

// PyPy is built in CPython's image, whatever `manylinux-pypy_*-image` says.
void choose_image(Target& target, const std::string& tag) {
  const std::string option =
      fmt::format("{}-{}-image", target.platform.substr(0, target.platform.find('_')), target.architecture);
  target.image = target.job->settings.text(option, Form::words, target.identifier);
  if (target.image.empty()) target.image = default_image(target);
  const bool is_current = RE2::FullMatch(target.image, R"(manylinux2014|manylinux_2_(28|3\d)|musllinux_1_2)");
  const std::string last_tag = target.image == "musllinux_1_1" ? "2024.10.26-1"
                               : is_current                    ? tag_of_last_image(tag)
                                                               : "";
  const bool needs_official = !last_tag.empty() || image_lacks(target.image, target.python);
  if (needs_official) target.image = "pypa-" + join_names({target.image, last_tag}, ":");
  target.is_extra = needs_official || target.platform.starts_with("musl") || !tag.starts_with("cp");
}

// A job that pins no cibuildwheel, and asks by name for a Python that the last major release dropped, was
// written for the one before.
bool is_still_meant(const KnownPython& python, const ConfiguredJob& job) {
  return job.takes_any_release && python.dropped == newest_release / 100 * 100 &&
         contains(job.settings.text("build", Form::words), std::string(python.tag) + '-');
}

// All that the job's release of cibuildwheel would build for these, but for `build`, `skip` and
// requires-python.
std::vector<std::string> enabled_builds(const ConfiguredJob& job,
                                        const std::vector<std::string>& architectures) {
  const std::vector<std::string> enabled = enabled_groups(job);
  const auto is_enabled = [&](const std::string& group) {
    return contains(enabled, group) || contains(enabled, "all");
  };
  std::vector<std::string> builds;
  for (const std::string& architecture : architectures) {
    for (const std::string& platform : {"manylinux_" + architecture, "musllinux_" + architecture}) {
      for (const KnownPython& each : interpreters) {
        const std::string tag = each.tag;
        if (is_in_official_image(tag, platform) && (job.release >= 202 || platform.starts_with("many")) &&
            job.release >= each.first && (job.release < each.dropped || is_still_meant(each, job)) &&
            std::ranges::all_of(groups_of(each, job.release), is_enabled))
          builds.push_back(fmt::format("{}-{}", tag, platform));
      }
    }
  }
  return builds;
}

}  // namespace

std::vector<std::string> asked_architectures(const ConfiguredJob& job, Notes& notes) {
  std::vector<std::string> words = raw_words(replace_all(job.settings.text("archs", Form::words), ",", " "));
  if (words.empty()) words = {"auto"};
  std::vector<std::string> asked;
  for (const std::string& word : words) {
    for (const std::string& each : architectures_meant(word, job)) {
      if (!contains(packaging::architectures, each)) {
        notes.add(fmt::format("`archs` asks for {}, which is no architecture of Linux wheels", each));
      } else if (!contains(asked, each)) {
        asked.push_back(each);
      }
    }
  }
  return asked;
}

std::vector<std::string> selected_builds(const ConfiguredJob& job, const std::string& requires_python,
                                         const std::vector<std::string>& architectures, Notes& notes) {
  std::vector<std::string> builds = job.builds.value_or(std::vector<std::string>{});
  if (!job.builds) {
    builds = enabled_builds(job, architectures.empty() ? asked_architectures(job, notes) : architectures);
    const std::string build = job.settings.text("build", Form::words);
    const std::string skip = job.settings.text("skip", Form::words);
    std::erase_if(builds, [&](const std::string& each) {
      return (!trim(build).empty() && !selects(build, each)) || selects(skip, each) ||
             std::ranges::any_of(job.narrowed_to,
                                 [&](const std::string& only) { return !selects(only, each); });
    });
  }
  const std::string forced = value_or(job.variables, "CIBW_PROJECT_REQUIRES_PYTHON");
  std::erase_if(builds, [&](const std::string& each) {
    const std::string& admitted = forced.empty() ? requires_python : forced;
    if (each.substr(1).starts_with("p27-")) return !packaging::satisfies({.release = {2, 7, 18}}, admitted);
    const auto python = interpreter_of(each.substr(0, each.find('-')));
    return !python || !python->is_admitted_by(admitted);
  });
  return builds;
}

Target target_of(const ConfiguredJob& job, const std::string& identifier) {
  const std::string tag = identifier.substr(0, identifier.find('-'));
  Target target{.job = &job,
                .identifier = identifier,
                .python = interpreter_of(tag) ? interpreter_of(tag)->version() : tag,
                .platform = identifier.substr(identifier.find('-') + 1)};
  target.architecture = target.platform.substr(target.platform.find('_') + 1);
  const bool is_musl = target.platform.starts_with("musl");
  target.takes_packages =
      image::takes_packages({.libc = is_musl ? packaging::Libc::musl : packaging::Libc::glibc,
                             .architecture = target.architecture});
  choose_image(target, tag);
  if (!is_in_official_image(tag, target.platform))
    target.obstacle =
        fmt::format("no official image has {} there", tag.starts_with("pp") ? "PyPy" : "GraalPy");
  if (is_obsolete(tag)) target.obstacle = "that Python is too old";
  if (!contains(packaging::architectures, target.architecture))
    target.obstacle = "there is no official image for that architecture";
  return target;
}

}  // namespace ww::cibuildwheel
