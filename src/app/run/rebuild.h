// Builds a wheel or an sdist again from its statement, which is a stranger's text.
#pragma once

#include "app/run/session.h"
#include "steps/plan/build_description.h"

namespace ww::run {

struct Rebuild {
  fs::path original;
  plan::DescribedBuild build;
  std::vector<fs::path> places;  // of its local inputs
  std::optional<fs::path> out_dir;
  fs::path statement;
  std::shared_ptr<TempFolder> links;  // that some of the places lie in

  // Throws Fault::step if the statement is not signed by `key` or is not about the file, and Fault::input if
  // it cannot serve. `sources` are the user's places for its local inputs.
  static Rebuild from_statement(const fs::path& original, const std::string& text,
                                const std::optional<attestation::Key>& key,
                                const std::vector<std::string>& sources);
};

// Has `request` build only that, with no cached result.
void ask_for_rebuild(Request& request, Rebuild rebuild);

// Throws Fault::input if a step among these, or one that they need, would get more of this machine than a
// stranger may have.
void refuse_unsafe_steps(const engine::Graph& graph, const std::vector<StepId>& goals);

// Returns the verdict if the bytes are the same, and throws Fault::step if they differ. It is empty if a step
// failed.
std::string rebuild(Session& session);

}  // namespace ww::run
