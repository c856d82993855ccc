// The script operations that call a project's build backend.
#pragma once

#include "exec/script/operation.h"
#include "steps/python/build_watch.h"
#include "steps/python/project.h"

namespace ww::python {

// A name that stands more than once gives the backend a list.
using ConfigSettings = std::multimap<std::string, std::string>;

// Appends to the script a call of helpers/call_backend.py, whose `verb` is "requirements", "dependencies",
// "metadata", "build", "sdist-requirements" or "sdist".
void call_backend(script::ScriptSpec& spec, const std::string& verb, const PythonProject& project,
                  ConfigSettings config_settings);

// A verb that asks for "requirements". If there are none, the environment is final, so it asks for
// "dependencies" at once, in a folder where slow work such as Cython's is done. A failure of that is left for
// a query of its own.
inline const std::string ask_ahead = "requirements-and-dependencies";

// Asks for "requirements" or "dependencies", and answers with a lock entry that has them as this fact.
class BackendQuery : public script::ScriptOperation {
 public:
  static constexpr const char* fact = "requirements";
  // After ask_ahead, if that gave an answer: the first is present, and the second holds the list.
  static constexpr const char* asked_ahead_fact = "asked ahead";
  static constexpr const char* ahead_fact = "dependencies";

  // After --unless-edited, if pyproject.toml was edited: this is present, and the entry is the PythonProject
  // that the file now describes.
  static constexpr const char* edited_fact = "edited";

  using script::ScriptOperation::ScriptOperation;
  engine::Result run(const engine::StepContext& context) const override;
};

// Its output holds only the wheels that the script leaves in $OUT, and what script/left_libraries.h adds.
class WheelBuild : public script::ScriptOperation {
 public:
  WheelBuild(const script::Services& services, script::ScriptSpec spec, std::string python_tag,
             std::optional<BuildGuards> guards = {})
      : script::ScriptOperation(services, std::move(spec)),
        python_tag_(std::move(python_tag)),
        guards_(std::move(guards)) {}

  engine::Settings settings() const override;
  engine::Result run(const engine::StepContext& context) const override;

 protected:
  std::optional<engine::Failure> judge(engine::Result& result,
                                       const engine::StepContext& context) const override;

 private:
  std::string python_tag_;
  std::optional<BuildGuards> guards_;
};

}  // namespace ww::python
