#include "steps/python/carried_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "formats/wheel/finding.h"
#include "steps/python/embedded.h"

namespace ww::python {
namespace {

std::set<std::string> changed_by_before(const store::Tree& build, const store::Store& store) {
  const std::vector<std::string> paths = split_lines(store.text_of(build.find_file(changed_by_before_file)));
  return {paths.begin(), paths.end()};
}

}  // namespace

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
