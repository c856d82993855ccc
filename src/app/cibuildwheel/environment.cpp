#include "app/cibuildwheel/environment.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <set>

#include "app/cibuildwheel/shell.h"
#include "core/base/text.h"
#include "core/engine/secret_mask.h"
#include "formats/packaging/toml.h"
#include "model/recipe/template.h"

namespace ww::cibuildwheel {
namespace {

// Every step has these, and `env` expands them itself.
const std::set<std::string> always_set{"HOME", "JOBS", "PATH", "PREFIX", "SOURCE"};

// Whether a recipe's `env` might take a plain $ in it for the start of a variable.
bool env_would_expand(const std::string& text) {
  return contains(replace_all(text, "$ORIGIN", ""), "$");
}

}  // namespace

void StepEnvironment::assign(std::string_view assignments, recipe::ExpansionBudget& budget) {
  for (const std::string& word : raw_words(assignments)) {
    const auto parts = split_once(word, "=");
    if (!parts || !recipe::is_variable_name(parts->first)) {
      packaging::refuse({}, fmt::format("`{}` in cibuildwheel's `environment` is not an assignment", word),
                        "write NAME=value, with quotes around a value that has spaces");
    }
    const std::string name(parts->first);
    bool is_known = !contains(secrets, name);
    std::size_t size = 0;
    const auto look_up = [&](const std::string& used) {
      if (const auto known = values.find(used); known != values.end() && known->second) {
        budget.spend_on_value(size, known->second->size());
        size += known->second->size();
        return *known->second;
      }
      const std::string own = used == "PWD" ? "SOURCE" : used;
      // Whether the sandbox sets a name such as CFLAGS depends on the image and the libraries.
      is_known = is_known && always_set.contains(own) && !values.contains(used);
      return "${" + own + "}";
    };
    const auto value = with_context(name + " in cibuildwheel's `environment`",
                                    [&] { return evaluate_word(parts->second, look_up); });
    const auto own_text = evaluate_word(parts->second, [](const std::string&) { return std::string(); });
    const bool is_new = !values.contains(name) && !always_set.contains(name);
    values[name] = is_known ? value : std::nullopt;
    const bool fits_env = value && is_known && !env_would_expand(own_text.value_or(""));
    if (value && fits_env && exports.empty()) {
      env[name] = *value;
      continue;
    }
    // Steps that run none of the exports, such as the sdist's, still get it. The exports above it must not.
    if (value && fits_env && is_new) {
      env[name] = *value;
      exports.insert(exports.begin(), "unset " + name);
    }
    // `export` would hide that a command in the value has failed.
    const bool runs_command = contains(word, "$(") || contains(word, "`");
    exports.push_back(runs_command ? fmt::format("{}; export {}", word, name) : "export " + word);
  }
}

void StepEnvironment::pass_from_host(const std::vector<std::string>& names, const Environment& host,
                                     Notes& notes) {
  for (const std::string& name : names) {
    const auto found = host.find(name);
    if (found == host.end() || !recipe::is_variable_name(name)) {
      notes.add(fmt::format("`environment-pass` names {}, which is not set", name));
    } else if (engine::looks_like_credential(name, found->second) ||
               RE2::PartialMatch(found->second, "://[^/]*@")) {
      secrets.push_back(name);
      notes.add(
          fmt::format("`environment-pass`: {} is passed as a secret, so changing it rebuilds nothing", name));
    } else {
      values[name] = found->second;
      if (env_would_expand(found->second)) {
        exports.push_back(fmt::format("export {}={}", name, shell_quote(found->second)));
      } else {
        env[name] = found->second;
      }
      notes.add(fmt::format("`environment-pass`: the present value of {} is part of the recipe", name));
    }
  }
}

}  // namespace ww::cibuildwheel
