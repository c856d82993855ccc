// Plans the source of a Python project, and reads what it says about building it.
#pragma once

#include "core/engine/operation.h"
#include "model/lock/entries.h"
#include "model/lock/lock.h"
#include "steps/source/source.h"

namespace ww::python {

// What a Python project's files say about building it, read without running any of its code.
struct PythonProject {
  std::string name;     // may be empty
  std::string version;  // empty if only the backend knows
  std::string requires_python;
  std::string pyproject_digest;  // empty without that file
  std::string backend;
  std::vector<std::string> backend_path;
  std::vector<std::string> build_requirements;
  std::optional<std::vector<std::string>> dependencies;  // nothing if only the backend knows
  bool has_build_files = false;                          // pyproject.toml, setup.py or setup.cfg
  std::string rust_channel;                              // see rust::toolchain_channel()
  bool mentions_limited_api = false;                     // a hint for the order of builds alone

  // Throws Fault::step for a pyproject.toml that is not valid.
  static PythonProject read(const store::Tree& source, const std::string& subdir, const store::Store& store);

  lock::Entry to_entry() const;
  static PythonProject from_entry(const lock::Entry& entry);
};

bool mentions_limited_api(std::string_view text);

struct Project {
  source::PlannedSource source;
  std::string version;  // `source.version`; usually empty
  PythonProject description;
  std::optional<StepId> pending;     // the query that must be answered before `description` is known
  std::optional<StepId> unprepared;  // the tree of `source`, if `prepare` has changed that since

  // Throws planner::Unanswered until the project has been read.
  void await_description() const {
    if (pending) throw planner::Unanswered(*pending);
  }
};

Project plan_project(const builder::Builder& builder, source::LocalSources& locals,
                     const recipe::Source& source);
// `owner` is the requirement that it is the source of; empty for the recipe's own.
Project read_project(const builder::Builder& builder, const std::string& owner,
                     const source::PlannedSource& source);

}  // namespace ww::python
