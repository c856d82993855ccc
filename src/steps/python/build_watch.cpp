#include "steps/python/build_watch.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "formats/wheel/finding.h"
#include "formats/wheel/installed_files.h"
#include "formats/zip/reader.h"
#include "steps/python/embedded.h"

namespace ww::python {
namespace {

// In $OUT. The helpers build_sitecustomize.py, watch_build.sh and mark_rust.sh write there.
const std::string findings_folder = ".findings";

bool declares_extensions(const store::Tree& project, const store::Store& store) {
  static const RE2 words(
      R"((?m)^[^#\n]*(\bext[-_]modules|\bcffi_modules|\brust_extensions|\[tool\.cibuildwheel))", RE2::Latin1);
  static const RE2 none(R"(ext[-_]modules\s*=\s*(\[\s*\]|None))", RE2::Latin1);
  std::string text = store.text_of(project.find_file("setup.py")) + '\n' +
                     store.text_of(project.find_file("pyproject.toml"));
  RE2::GlobalReplace(&text, none, "");
  return project.find("cibuildwheel.toml") != nullptr || project.find(".cibuildwheel.toml") != nullptr ||
         RE2::PartialMatch(text, words);
}

struct BuiltWheel {
  std::string name;
  bool holds_a_library = false;
  std::set<std::string> modules;  // the compiled ones

  BuiltWheel(std::string file_name, const store::Blob& blob, const store::Store& store)
      : name(std::move(file_name)) {
    const MappedFile file(store.verified_path(blob.digest));
    for (const zip::Member& member : zip::read_members(file.bytes())) {
      holds_a_library = holds_a_library || member.name.ends_with(".so");
      if (const auto module = wheel::compiled_module_of(member.name)) modules.insert(*module);
    }
  }

  // A repair has the better message for one that only claims to be.
  bool is_pure() const { return name.ends_with("-any.whl") && !holds_a_library; }

  std::vector<std::string> lacking(const std::vector<std::string>& wanted) const {
    std::set<std::string> names(wanted.begin(), wanted.end());
    std::erase_if(names, [&](const std::string& each) { return modules.contains(each); });
    return {names.begin(), names.end()};
  }
};

// A failure shows no warnings, and one of them may say what the build lacked.
[[noreturn]] void refuse(const std::string& guard, const std::string& message, const std::string& cure,
                         const engine::Findings& warnings, Topic topic = Topic::policy) {
  std::string hint = wheel::accept_hint(guard, cure);
  for (const engine::Finding& warning : warnings) hint += "; " + warning.text;
  Error error(Fault::step, message, hint);
  error.guard = guard;
  throw error.about(topic);
}

void compare_with_published(const BuiltWheel& built, const std::vector<std::string>& published,
                            engine::Findings& warnings) {
  const std::vector<std::string> missing = built.lacking(published);
  if (missing.empty()) return;
  const std::string message =
      fmt::format("{} {} compiled modules that its makers publish: {}", built.name,
                  built.is_pure() ? "is pure Python, and lacks the" : "lacks", list_some(missing));
  // Such files are an outside library's, which its makers' own job has copied in.
  const bool are_plug_ins = std::ranges::all_of(missing, [](const std::string& module) {
    return module.substr(module.rfind('.') + 1).starts_with("lib");
  });
  // A lock has one list for all architectures, and x86-64 often has more modules, such as those for AVX2.
  if (missing.size() == published.size() || (built.name.ends_with("_x86_64.whl") && !are_plug_ins))
    refuse("unlike-published", message, "set the variable or add the library that their own job does",
           warnings);
  const char* const excuse =
      are_plug_ins ? " (these seem to be a library's plug-ins)" : " (these may be for x86-64 alone)";
  warnings.push_back({"unlike-published", join(missing, ", "), message + excuse});
}

std::set<std::string> changed_by_before(const store::Tree& build, const store::Store& store) {
  const std::vector<std::string> paths = split_lines(store.text_of(build.find_file(changed_by_before_file)));
  return {paths.begin(), paths.end()};
}

}  // namespace

engine::Settings BuildGuards::settings() const {
  engine::Settings settings{{"allowed", join({allowed.begin(), allowed.end()}, " ")},
                            {"published modules", join(published_modules, " ")}};
  if (expects_extensions) settings["expects extensions"] = "yes";
  return settings;
}

void watch_build(script::ScriptSpec& spec) {
  spec.helper_files["site/sitecustomize.py"] = embedded_files().at("build_sitecustomize.py");
  for (const char* name : {"start_build.sh", "watch_build.sh"})
    spec.helper_files[name] = embedded_files().at(name);
  // The helpers get no lines of their own, so that the shell's messages keep their line numbers.
  spec.script = fmt::format("source {0}/start_build.sh; {1}source {0}/watch_build.sh; ",
                            script::paths::helpers, spec.script);
}

void BuildGuards::judge(const store::Tree& source, const store::Tree& output, const store::Store& store,
                        engine::Findings& warnings) const {
  const auto is_kept = [&](const std::string& guard) { return !allowed.contains(guard); };
  const std::vector<std::string> failed =
      split_lines(store.text_of(output.find_file(findings_folder + "/failed-extensions")));
  const std::string rust_options(trim(store.text_of(output.find_file(findings_folder + "/rust-archive"))));
  const std::string flags(trim(store.text_of(output.find_file(findings_folder + "/raised-flags"))));
  const std::string cure = "give the build what the extension needs";
  for (const auto& [name, blob] : planner::wheels_in(output)) {
    const BuiltWheel built(name, blob, store);
    // One that a second attempt built is there.
    const std::vector<std::string> dropped = built.lacking(failed);
    const std::string cause = fmt::format("the extension {} failed to build", list_some(dropped));
    if (built.is_pure()) {
      if (!is_kept("pure")) continue;
      if (!dropped.empty())
        refuse("pure", fmt::format("{} is pure Python, since {}", name, cause), cure, warnings,
               Topic::swallowed);
      if ((expects_extensions || is_for_cpython) && declares_extensions(source.subtree(subdir), store))
        refuse("pure", name + " is pure Python, though the project's settings are for compiled wheels", cure,
               warnings);
    } else if (!dropped.empty() && is_kept("missing-extension") &&
               (built.holds_a_library || is_kept("no-native-code"))) {
      refuse(built.holds_a_library ? "missing-extension" : "no-native-code",
             fmt::format("{} {}, since {}", name,
                         built.holds_a_library ? "lacks a module" : "holds no native code", cause),
             cure, warnings, Topic::swallowed);
    } else if ((!flags.empty() || !rust_options.empty()) && is_kept("native-cpu")) {
      refuse("native-cpu",
             fmt::format("{} crashes on older processors, since {} was compiled with {}", name,
                         flags.empty() ? "its Rust code" : "it", flags.empty() ? rust_options : flags),
             "remove the option", {});
    }
    if (is_kept("unlike-published") && is_for_cpython)
      compare_with_published(built, published_modules, warnings);
  }
}

void note_changes_of_before(script::ScriptSpec& spec) {
  spec.helper_files["note_changes.sh"] = embedded_files().at("note_changes.sh");
  // The helper gets no line of its own, so that the shell's messages keep their line numbers.
  spec.script = fmt::format("source {}/note_changes.sh; {}list_changes >{}/{}; ", script::paths::helpers,
                            spec.script, script::paths::out, changed_by_before_file);
}

void refuse_carried_files(const std::string& earlier_python, const store::Tree& earlier,
                          const store::Tree& own, const store::Store& store) {
  std::vector<std::string> carried;
  std::ranges::set_difference(changed_by_before(earlier, store), changed_by_before(own, store),
                              std::back_inserter(carried));
  if (carried.empty()) return;
  for (std::string& line : carried) line = line.substr(0, line.rfind('\t'));
  throw wheel::refusal(
      "carried-files",
      fmt::format("under cibuildwheel this build would see what `before-build` for {} did to {}, but "
                  "here each Python starts clean",
                  earlier_python, list_some(carried)),
      "if both need that, do it for both, or in `before-all`");
}

}  // namespace ww::python
