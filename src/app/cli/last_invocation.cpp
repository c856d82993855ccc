#include "app/cli/last_invocation.h"

#include "app/cli/request.h"
#include "app/run/recipes.h"
#include "core/base/folder.h"
#include "core/base/text.h"
#include "core/store/layout.h"

namespace ww::cli {
namespace {

constexpr const char* operand = "operand";

// `subject` is a recipe's name or a working folder.
fs::path note_for(const Arguments& arguments, const std::string& subject) {
  return store::Layout(cache_dir(arguments)).areas() / "invocations" /
         (Digest::of(subject).short_hex() + ".1");
}

}  // namespace

void remember_invocation(const Arguments& arguments, const std::vector<recipe::Recipe>& recipes) {
  std::string note;
  const auto add = [&](const std::string& name, const std::string& value) {
    note.append(name).append("=").append(value).push_back('\0');
  };
  for (const std::string& path : arguments.operands)
    add(operand, run::release_named_by(path) ? path : fs::absolute(path).native());
  if (arguments.operands.empty()) add(operand, fs::current_path());
  for (const char* name : {"--set", "--python", "--arch", "--allow"}) {
    for (const std::string& value : arguments.values(name)) add(name, value);
  }
  for (const char* name : {"--lock", "--config-file", "--system-packages"}) {
    for (const std::string& path : arguments.values(name))
      add(name, path.starts_with('{') ? path : fs::absolute(path).native());
  }
  for (const char* flag : {"--all-platforms", "--sdist"}) {
    if (arguments.has(flag)) add(flag, "");
  }
  add("--out", fs::absolute(arguments.value("--out").value_or("wheelhouse")));
  add("--report-dir", report_dir(arguments));
  add("--date", recipes.front().date);

  std::vector<std::string> subjects{fs::current_path()};
  for (const recipe::Recipe& recipe : recipes) subjects.push_back(recipe.name);
  for (const std::string& subject : subjects) {
    const fs::path path = note_for(arguments, subject);
    if (read_file_if_present(path) == note) continue;
    make_folders(path.parent_path());
    write_file(path, note);
  }
}

Arguments arguments_for_step(Arguments arguments) {
  const std::string step = arguments.operands.front();
  arguments.operands.erase(arguments.operands.begin());
  if (!arguments.operands.empty() || arguments.has("--replay")) return arguments;
  const bool has_recipe_here = fs::exists("wheelworks.yaml");
  std::optional<std::string> note = read_file_if_present(note_for(arguments, fs::current_path()));
  if (!note && !has_recipe_here)
    note = read_file_if_present(note_for(arguments, step.substr(0, step.find('/'))));

  std::map<std::string, std::vector<std::string>> remembered;
  for (const std::string& field : split(note.value_or(""), '\0')) {
    if (const auto parts = split_once(field, "="))
      remembered[std::string(parts->first)].emplace_back(parts->second);
  }
  arguments.operands = remembered[operand];
  remembered.erase(operand);
  arguments.options.merge(remembered);
  return arguments;
}

}  // namespace ww::cli
