// Writes the SLSA statement of each wheel and sdist that a run has built. docs/proof.md describes them.
#pragma once

#include <mutex>

#include "app/run/workload.h"
#include "steps/plan/public_settings.h"

namespace ww::run {

inline constexpr const char* statement_type = "https://in-toto.io/Statement/v1";
inline constexpr const char* build_type = "urn:wheelworks:build:1";

// Safe from several threads, while the plan stays the same.
class Statements {
 public:
  Statements(const Request& request, Workload& workload, const engine::Engine& engine,
             const engine::EventBus& events)
      : request_(request), workload_(workload), engine_(engine), events_(events) {}

  // As release::Attest.
  std::optional<std::string> of(const release::Subject& subject);
  // Writes those of the delivered files into the report folder. Those of earlier runs go once --out no longer
  // has their files.
  void save(const std::vector<engine::FileDelivered>& files);

 private:
  std::optional<StepId> maker_of(const Digest& file);
  const store::Tree& output_of(StepId step);
  const lock::Lock& pins_of(const std::string& recipe);
  plan::Json dependencies_of(const std::vector<StepId>& steps);
  plan::Json predicate_for(StepId product);

  const Request& request_;
  Workload& workload_;
  const engine::Engine& engine_;
  const engine::EventBus& events_;
  std::mutex mutex_;
  std::map<Digest, store::Tree> trees_;
  std::map<Digest, std::string> makers_;  // the name of the step that made each file
  std::set<Digest> searched_;             // the outputs whose files are in that
  std::map<std::string, lock::Lock> pins_;
  std::map<Digest, std::string> source_digests_;
};

}  // namespace ww::run
