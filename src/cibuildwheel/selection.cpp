#include "cibuildwheel/selection.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <array>

#include "base/host.h"
#include "base/text.h"
#include "cibuildwheel/shell.h"
#include "image/definition.h"

namespace ww::cibuildwheel {
namespace {

using Form = Settings::Form;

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
    {"pp39", "3.9", "pypy-eol"},
    {"pp310", "3.10", "pypy-eol"},
    {"pp311", "3.11", "pypy"},
    {"pp312", "3.12", "pypy"},
    {"gp312_250", "3.12", "graalpy"},
    {"gp313_253", "3.13", "graalpy"},
}};

bool is_wanted(const Settings& settings, const KnownPython& interpreter, const std::string& identifier) {
  const std::string enabled =
      " " + join(raw_words(settings.get("enable", Form::words).value_or("")), " ") + " ";
  if (interpreter.group != nullptr && !contains(enabled, " all ") &&
      !contains(enabled, fmt::format(" {} ", interpreter.group))) {
    return false;
  }
  const std::string build = settings.get("build", Form::words).value_or("");
  return (build.empty() || selects(build, identifier)) &&
         !selects(settings.get("skip", Form::words).value_or(""), identifier);
}

bool wants_architecture(const Settings& settings, const std::string& architecture, Notes& notes) {
  const std::vector<std::string> asked =
      raw_words(replace_all(settings.get("archs", Form::words).value_or(""), ",", " "));
  bool wanted = asked.empty();
  std::vector<std::string> others;
  for (const std::string& each : asked) {
    const bool is_ours = each == architecture || each == "auto" || each == "auto64" || each == "native";
    wanted = wanted || is_ours || each == "all";
    if (!is_ours) others.push_back(each);
  }
  if (!others.empty()) {
    notes.add(fmt::format("`archs` asks for {}, but only this host's {} is built", join(others, ", "),
                          architecture));
  }
  return wanted;
}

std::string image_for(const Settings& settings, const std::string& identifier,
                      const std::string& architecture, Notes& notes) {
  const std::string option = fmt::format("manylinux-{}-image", architecture);
  std::string name = settings.get(option, Form::words, identifier).value_or("");
  if (name.empty()) return "manylinux_2_28";
  if (image::built_in(name) || !RE2::FullMatch(name, R"(manylinux[\d_]+)")) return name;
  std::string reference = fmt::format("quay.io/pypa/{}_{}", name, architecture);
  notes.add(fmt::format("the image {} is not built in, so it is pulled as {}", name, reference));
  return reference;
}

// An image from a registry is judged once it has been pulled.
bool image_lacks(const std::string& name, const std::string& python) {
  const auto definition = image::built_in(name);
  return definition && std::none_of(definition->pythons.begin(), definition->pythons.end(),
                                    [&](const image::Python& each) { return each.version() == python; });
}

}  // namespace

std::vector<Target> select_targets(const Settings& settings, const std::string& requires_python,
                                   Notes& notes) {
  const std::string architecture = host_architecture();
  std::vector<Target> targets;
  std::map<std::string, std::vector<std::string>> left_out;  // by reason
  const bool on_this_host = wants_architecture(settings, architecture, notes);
  for (const KnownPython& each : interpreters) {
    if (!on_this_host || !packaging::Interpreter::parse(each.version)->is_admitted_by(requires_python))
      continue;
    const std::string musl = fmt::format("{}-musllinux_{}", each.tag, architecture);
    if (each.group == nullptr && is_wanted(settings, each, musl))
      left_out["there is no musl image"].push_back(musl);
    const std::string identifier = fmt::format("{}-manylinux_{}", each.tag, architecture);
    if (!is_wanted(settings, each, identifier)) continue;
    const std::string image = image_for(settings, identifier, architecture, notes);
    if (each.group != nullptr) {
      left_out["only CPython is supported"].push_back(identifier);
    } else if (image_lacks(image, each.version)) {
      left_out[image + " lacks that Python"].push_back(identifier);
    } else {
      targets.push_back({.identifier = identifier, .python = each.version, .image = image});
    }
  }
  for (const auto& [reason, identifiers] : left_out)
    notes.add(fmt::format("not built, as {}: {}", reason, join(identifiers, " ")));
  return targets;
}

}  // namespace ww::cibuildwheel
