#include "app/cibuildwheel/settings.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <set>

#include "app/cibuildwheel/shell.h"
#include "core/base/text.h"
#include "formats/yaml/document.h"
#include "model/recipe/expansion_limits.h"

namespace ww::cibuildwheel {
namespace {

using Form = ProjectSettings::Form;

const std::vector<std::string> honoured{
    "allow-empty",          "archs",          "audit-command",         "audit-requires",
    "before-all",           "before-build",   "before-test",           "build",
    "config-settings",      "enable",         "environment",           "environment-pass",
    "repair-wheel-command", "skip",           "test-command",          "test-environment",
    "test-extras",          "test-groups",    "test-requires",         "test-skip",
    "test-sources",         "build-frontend", "free-threaded-support", "prerelease-pythons"};
// These keys hold other settings, or do nothing on Linux.
const std::set<std::string> structural{
    "inherit",         "overrides",    "select",      "linux",   "project-requires-python",
    "android",         "ios",          "macos",       "pyodide", "windows",
    "pyodide-version", "xbuild-tools", "xbuild-files"};
const std::map<std::string, std::string> ignored{
    {"build-verbosity", "each step's whole output is kept in its log"},
    {"container-engine", "choose one with --engine"},
    {"dependency-versions", "the lock pins the tools"},
    {"platform", "wheelworks builds for Linux"},
    {"output-dir", "use --out"},
    {"test-runtime", "tests run in the sandbox"}};

void note_unless_honoured(const std::string& name, const std::string& as_written, Notes& notes) {
  const bool is_image = RE2::FullMatch(name, R"((many|musl)linux-[\w-]+-image)");
  if (is_image && contains(name, "pypy_"))
    return notes.add(as_written + " is ignored: cibuildwheel builds PyPy in CPython's image");
  if (is_image || structural.contains(name) || contains(honoured, name)) return;
  const auto reason = ignored.find(name);
  const auto meant = closest_match(name, honoured);
  std::string why = meant ? fmt::format("did you mean `{}`?", *meant) : "wheelworks does not know it";
  if (reason != ignored.end()) why = reason->second;
  const std::string note = fmt::format("{} is ignored: {}", as_written, why);
  // cibuildwheel refuses a key that it does not know, and passes over such a variable.
  if (reason != ignored.end() || as_written.starts_with("CIBW_")) return notes.add(note);
  notes.guard("ignored-setting", note, "correct or remove it");
}

void check_table(const packaging::Toml& table, Notes& notes) {
  if (table && table.kind != packaging::Toml::Kind::table)
    packaging::refuse(table.where, fmt::format("`{}` must be a table", table.key));
  for (const packaging::Toml& entry : table.children)
    note_unless_honoured(entry.key, "`" + entry.key + "`", notes);
}

std::vector<std::string> alternatives(const std::string& inside) {
  unsigned first = 0;
  unsigned last = 0;
  if (!RE2::FullMatch(inside, R"((\d{1,3})\.\.(\d{1,3}))", &first, &last)) return split(inside, ',');
  std::vector<std::string> numbers;
  for (unsigned i = std::min(first, last); i <= std::max(first, last); ++i)
    numbers.push_back(std::to_string(i));
  return numbers;
}

std::string table_as_text(const packaging::Toml& table, Form form) {
  std::vector<std::string> pairs;
  for (const packaging::Toml& entry : table.children) {
    for (const std::string& value : entry.texts()) {
      pairs.push_back(entry.key + "=" + (form == Form::pairs ? shell_quote(value) : '"' + value + '"'));
    }
  }
  return join(pairs, " ");
}

std::string as_text(const packaging::Toml& value, Form form) {
  if (value.kind == packaging::Toml::Kind::scalar) return value.text;
  if (form == Form::fields && value.kind == packaging::Toml::Kind::table) {
    std::vector<std::string> fields;
    for (const packaging::Toml& entry : value.children) {
      std::string& field = fields.emplace_back(entry.key + ':');
      for (const std::string& word : entry.texts()) field += ' ' + shell_quote(word);
    }
    return join(fields, "; ");
  }
  const bool takes_table = form == Form::fields || form == Form::assignments || form == Form::pairs;
  if (takes_table != (value.kind == packaging::Toml::Kind::table)) {
    packaging::refuse(value.where,
                      fmt::format("`{}` takes text or a {}", value.key, takes_table ? "table" : "list"));
  }
  if (takes_table) return table_as_text(value, form);
  std::vector<std::string> items = value.texts();
  if (form == Form::quoted_words) items = transformed(items, shell_quote);
  return join(items, form == Form::commands ? " && " : " ");
}

// Of pairs, a later one replaces all earlier ones of its name.
std::string merge(const std::string& before, const std::string& after, Form form) {
  if (before.empty() || after.empty()) return before + after;
  if (form != Form::pairs) return before + (form == Form::commands ? " && " : " ") + after;
  const auto name_of = [](const std::string& word) { return word.substr(0, word.find('=')); };
  std::set<std::string> replaced;
  for (const std::string& word : plain_words(after)) replaced.insert(name_of(word));
  std::string kept;
  for (const std::string& word : plain_words(before)) {
    if (!replaced.contains(name_of(word))) kept += shell_quote(word) + " ";
  }
  return kept + after;
}

// From text such as "before-all: prepend; environment", in which a bare name means append.
std::optional<std::string> rule_in_text(const std::string& rules, const std::string& name) {
  for (const std::string& rule : split(rules, ';')) {
    const auto parts = split_once(rule, ":");
    if (trim(parts ? parts->first : rule) == name) return std::string(parts ? trim(parts->second) : "append");
  }
  return std::nullopt;
}

std::string rule_in_table(const packaging::Toml& table, const std::string& name) {
  const packaging::Toml& inherit = table["inherit"];
  return inherit[name] ? inherit[name].text : rule_in_text(inherit.text, name).value_or("none");
}

void apply(std::optional<std::string>& value, const std::string& next, const std::string& rule, Form form) {
  if (rule == "append") {
    value = merge(value.value_or(""), next, form);
  } else if (rule == "prepend") {
    value = merge(next, value.value_or(""), form);
  } else if (rule == "none") {
    value = next;
  } else {
    packaging::refuse({},
                      fmt::format("cibuildwheel's `inherit` takes none, append or prepend, not `{}`", rule));
  }
}

packaging::Toml find_settings(const Files& files, const packaging::Toml& pyproject,
                              const ConfigFile& config_file) {
  if (const std::string& written = config_file.path.native(); !written.empty()) {
    const std::string path = replace_all(written, "{package}", files.project().native());
    const auto text = config_file.text || files.is_folder()
                          ? config_file.text
                          : files.read(replace_all(written, "{package}/", ""));
    return packaging::parse_toml(text ? *text : yaml::read_text(path), path)["tool"]["cibuildwheel"];
  }
  for (const char* name : {"cibuildwheel.toml", ".cibuildwheel.toml"}) {
    if (const auto text = files.read(name))
      return packaging::parse_toml(*text, files.shown_name(name))["tool"]["cibuildwheel"];
  }
  return pyproject["tool"]["cibuildwheel"];
}

}  // namespace

bool selects(std::string_view patterns, const std::string& identifier) {
  constexpr std::size_t most_patterns = 100'000;
  recipe::ExpansionBudget budget;
  std::vector<std::string> pending = raw_words(patterns);
  for (std::size_t tried = 0; !pending.empty(); ++tried) {
    if (tried + pending.size() > most_patterns) {
      packaging::refuse({},
                        fmt::format("a build selector's braces give more than {} patterns", most_patterns));
    }
    const std::string pattern = std::move(pending.back());
    pending.pop_back();
    const std::size_t close = pattern.find('}');
    const std::size_t open = close == std::string::npos ? close : pattern.rfind('{', close);
    if (open == std::string::npos) {
      if (matches_glob(pattern, identifier)) return true;
      continue;
    }
    for (const std::string& each : alternatives(pattern.substr(open + 1, close - open - 1))) {
      with_context("the braces of a build selector", [&] { budget.spend(pattern.size()); });
      pending.push_back(pattern.substr(0, open) + each + pattern.substr(close + 1));
    }
  }
  return false;
}

ProjectSettings::ProjectSettings(const Files& files, const packaging::Toml& pyproject,
                                 const ConfigFile& config_file, Environment host, Notes& notes)
    : root_(find_settings(files, pyproject, config_file)), host_(std::move(host)), any_(root_) {
  check_table(root_, notes);
  check_table(root_["linux"], notes);
  for (const packaging::Toml& each : root_["overrides"].children) {
    if (!each["select"])
      packaging::refuse(each.where, "an override needs `select`",
                        "write each as [[tool.cibuildwheel.overrides]]");
    check_table(each, notes);
  }
  for (const auto& [variable, value] : host_) {
    std::string name;
    if (!RE2::FullMatch(variable, "CIBW_(.+?)(?:_LINUX)?", &name)) continue;
    if (RE2::PartialMatch(name, "_(ANDROID|IOS|MACOS|PYODIDE|WINDOWS)$")) continue;
    any_ = true;
    note_unless_honoured(replace_all(to_lower(name), "_", "-"), variable, notes);
  }
}

std::optional<std::string> ProjectSettings::get(const std::string& name, Form form,
                                                const std::string& identifier) const {
  std::vector<const packaging::Toml*> tables{&root_, &root_["linux"]};
  for (const packaging::Toml& each : root_["overrides"].children) {
    if (!identifier.empty() && selects(join(each["select"].texts(), " "), identifier))
      tables.push_back(&each);
  }
  std::optional<std::string> value;
  // The only default that `inherit` could build on.
  if (name == "repair-wheel-command") value = "auditwheel repair -w {dest_dir} {wheel}";
  // Workflows leave these empty where their matrix has no value.
  const bool ignores_empty = name == "archs" || name.ends_with("-image");
  for (const packaging::Toml* table : tables) {
    const packaging::Toml& set = (*table)[name];
    if (set && !(ignores_empty && as_text(set, form).empty()))
      apply(value, as_text(set, form), rule_in_table(*table, name), form);
  }
  const std::string rules = host_.contains("CIBW_INHERIT") ? host_.at("CIBW_INHERIT") : "";
  const bool has_linux_variable = name != "build-frontend" && name != "build" && name != "skip" &&
                                  name != "test-skip" && name != "enable";
  for (const std::string& level : {name, name + "-linux"}) {
    const auto set = host_.find("CIBW_" + to_upper(replace_all(level, "-", "_")));
    if (set == host_.end() || (level != name && !has_linux_variable) ||
        (ignores_empty && set->second.empty()))
      continue;
    apply(value, set->second, rule_in_text(rules, level).value_or(name == "enable" ? "append" : "none"),
          form);
  }
  return value;
}

}  // namespace ww::cibuildwheel
