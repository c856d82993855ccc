#include "app/cibuildwheel/selection.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <array>

#include "app/cibuildwheel/shell.h"
#include "core/base/host.h"
#include "core/base/text.h"
#include "steps/image/definition.h"
#include "steps/image/image_plan.h"

namespace ww::cibuildwheel {
namespace {

using Form = ProjectSettings::Form;

struct KnownPython {
  const char* tag;
  const char* version;
  const char* group = nullptr;  // what `enable` must name
};

// Those of cibuildwheel 4.4.
constexpr std::array<KnownPython, 15> interpreters{{
    {"cp39", "3.9"},
    {"cp310", "3.10"},
    {"cp311", "3.11"},
    {"cp312", "3.12"},
    {"cp313", "3.13"},
    {"cp314", "3.14"},
    {"cp314t", "3.14t"},
    {"cp315", "3.15"},
    {"cp315t", "3.15t"},
    {"pp39", "pypy3.9", "pypy-eol"},
    {"pp310", "pypy3.10", "pypy-eol"},
    {"pp311", "pypy3.11", "pypy"},
    {"pp312", "pypy3.12", "pypy"},
    {"gp312_250", "3.12", "graalpy"},
    {"gp313_253", "3.13", "graalpy"},
}};

bool is_wanted(const ProjectSettings& settings, const KnownPython& interpreter,
               const std::string& identifier) {
  const std::string enabled = " " + join(raw_words(settings.text("enable", Form::words)), " ") + " ";
  if (interpreter.group != nullptr && !contains(enabled, " all ") &&
      !contains(enabled, fmt::format(" {} ", interpreter.group))) {
    return false;
  }
  const std::string build = settings.text("build", Form::words);
  return (build.empty() || selects(build, identifier)) &&
         !selects(settings.text("skip", Form::words), identifier);
}

std::vector<std::string> architectures_meant(const std::string& word) {
  if (word == "all") return packaging::architectures;
  if (word == "auto" || word == "auto64" || word == "native") return {host_architecture()};
  if (word == "auto32") return {host_architecture() == "x86_64" ? "i686" : "armv7l"};
  return {word};
}

std::vector<std::string> asked_architectures(const ProjectSettings& settings, Notes& notes) {
  std::vector<std::string> words = raw_words(replace_all(settings.text("archs", Form::words), ",", " "));
  if (words.empty()) words = {"auto"};
  std::vector<std::string> asked;
  for (const std::string& word : words) {
    for (const std::string& each : architectures_meant(word)) {
      if (!contains(packaging::architectures, each)) {
        notes.add(fmt::format("`archs` asks for {}, which is no architecture of Linux wheels", each));
      } else if (!contains(asked, each)) {
        asked.push_back(each);
      }
    }
  }
  return asked;
}

std::string default_image(const std::string& family, const std::string& architecture) {
  if (family == "musllinux") return "musllinux_1_2";
  if (architecture == "armv7l") return "manylinux_2_31";
  return architecture == "riscv64" ? "manylinux_2_39" : "manylinux_2_28";
}

std::string image_for(const ProjectSettings& settings, const Target& target, const std::string& family,
                      Notes& notes) {
  const std::string option = fmt::format(
      "{}-{}{}-image", family, target.identifier.starts_with("pp") ? "pypy_" : "", target.architecture);
  std::string name = settings.text(option, Form::words, target.identifier);
  if (name.empty()) return default_image(family, target.architecture);
  if (image::built_in(name) || !RE2::FullMatch(name, R"(manylinux[\d_]+)")) return name;
  std::string reference = fmt::format("quay.io/pypa/{}_{}", name, target.architecture);
  notes.add(fmt::format("the image {} is not built in, so it is pulled as {}", name, reference));
  return reference;
}

// An image from a registry is judged once it has been pulled.
bool image_lacks(const std::string& name, const std::string& python) {
  const auto definition = image::built_in(name);
  return definition && !definition->origin && !contains(definition->pythons, python, &image::Python::version);
}

// All that the settings select for one architecture, without their images.
std::vector<Target> builds_on(const std::string& architecture, const ProjectSettings& settings,
                              const std::string& requires_python) {
  std::vector<Target> builds;
  for (const std::string family : {"manylinux", "musllinux"}) {
    const packaging::Platform platform{
        .libc = family == "manylinux" ? packaging::Libc::glibc : packaging::Libc::musl,
        .architecture = architecture};
    const bool has_only_cpython =
        family == "musllinux" || (!image::can_assemble_for(architecture) && architecture != "i686");
    for (const KnownPython& each : interpreters) {
      const std::string identifier = fmt::format("{}-{}_{}", each.tag, family, architecture);
      if ((each.group != nullptr && has_only_cpython) || !is_wanted(settings, each, identifier) ||
          !packaging::Interpreter::parse(each.version)->is_admitted_by(requires_python))
        continue;
      builds.push_back({.identifier = identifier,
                        .python = each.version,
                        .platform = fmt::format("{}_{}", family, architecture),
                        .architecture = architecture,
                        .takes_packages = image::takes_packages(platform)});
    }
  }
  return builds;
}

}  // namespace

std::vector<Target> select_targets(const ProjectSettings& settings, const std::string& requires_python,
                                   const RecipeRequest& request, Notes& notes) {
  std::vector<std::string> architectures = request.architectures;
  if (architectures.empty()) architectures = asked_architectures(settings, notes);
  if (request.architectures.empty() && !request.all_platforms) {
    std::vector<std::string> others = architectures;
    const bool has_host = std::erase(others, host_architecture()) > 0;
    architectures = has_host ? std::vector{host_architecture()} : std::vector<std::string>{};
    if (!others.empty()) {
      notes.add(fmt::format("`archs` asks for {}, but only this host's {} is built without --all-platforms",
                            join(others, ", "), host_architecture()));
    }
  }
  std::vector<Target> targets;
  std::map<std::string, std::vector<std::string>> left_out;  // by reason
  for (const std::string& architecture : architectures) {
    for (Target& target : builds_on(architecture, settings, requires_python)) {
      const std::string family = target.platform.substr(0, target.platform.find('_'));
      const bool is_usual = family == "manylinux" && target.identifier.starts_with("cp");
      if (is_usual || request.all_platforms) target.image = image_for(settings, target, family, notes);
      const bool needs_official = image_lacks(target.image, target.python);
      if (target.identifier.starts_with("gp")) {
        left_out["as GraalPy is not supported"].push_back(target.identifier);
      } else if (!request.all_platforms && (!is_usual || needs_official)) {
        left_out["without --all-platforms, which pulls the official images"].push_back(target.identifier);
      } else {
        if (needs_official) target.image = "pypa-" + target.image;
        targets.push_back(std::move(target));
      }
    }
  }
  for (const auto& [reason, identifiers] : left_out)
    notes.add(fmt::format("not built {}: {}", reason, join(identifiers, " ")));
  return targets;
}

}  // namespace ww::cibuildwheel
