// The graph for a set of recipes, as far as their locks allow it to be known.
#pragma once

#include <set>

#include "core/engine/step.h"
#include "model/lock/lock.h"
#include "model/recipe/recipe.h"

namespace ww {
using engine::StepId;
}

namespace ww::planner {

// A step whose answer the planner needs before it can plan the rest.
struct Query {
  StepId step{};
  std::string recipe;
  lock::Key entry;
  std::vector<std::string> asked;
  bool for_lock = true;  // otherwise the answer holds for this run alone
};

// A wheel that the run is to deliver.
struct DueWheel {
  std::string recipe;
  std::string python;    // "cp312"; empty for all those of an image or a project that is not known yet
  std::string platform;  // "manylinux_2_28_x86_64"; until an image is known, it may be its name
  std::optional<StepId> delivery;  // or the step that holds its place; nothing if it cannot be built
  std::optional<StepId> test;
  bool has_own_tests = false;  // otherwise its test only installs it
  // Of a collection.
  std::string package;
  std::string version;
  bool is_ready_made = false;
};

// A package of a collection whose own settings the planner waits for.
struct WantedMember {
  std::string recipe;
  std::string id;  // its key in Recipe::members
  std::string name;
  std::string version;
  std::vector<std::string> builds;
  std::optional<StepId> sdist;  // fetches the file that has them
};

struct Plan {
  engine::Graph graph;
  std::map<std::string, StepId> by_name;
  std::vector<Query> queries;
  std::vector<WantedMember> wanted_members;
  std::map<std::string, lock::Lock> pinned;         // by recipe: the lock entries that the graph uses
  std::vector<StepId> products;                     // the steps whose outputs are delivered
  std::vector<StepId> distributions;                // those of them that make a wheel or an sdist
  std::map<StepId, recipe::BuiltPackage> packages;  // of a collection, by the steps that repair their wheels
  std::map<StepId, fs::path> snapshots;             // the steps that take in local sources
  std::set<std::pair<lock::Key, lock::Key>>
      shared_pins;  // a question's key, and the other one that answered it
  std::vector<DueWheel> due_wheels;
  std::vector<StepId> publishing;                 // the steps that must not run twice with different wheels
  std::vector<StepId> indivisible;                // the targets that each of these needs stay in one shard
  std::map<StepId, std::set<lock::Key>> origins;  // the steps that snapshot or fetch these sources
  bool awaits_siblings = false;  // some requirements wait to learn what another recipe builds
  std::map<std::string, std::set<std::string>> pythons;  // by recipe: the versions that --python can choose
  std::vector<std::shared_ptr<const recipe::Variant>> kept_variants;  // see Planner::keep

  // The queries that can run now: those that need no other query. If each of `goals` names steps already,
  // only those that they need.
  std::vector<Query> ready_queries(const std::vector<std::string>& goals = {}) const;
  // The steps with this name, or whose names end in it: "cp312/build" and "build" find "demo/cp312/build".
  std::vector<StepId> matching(const std::string& name) const;
  // The same, but throws Fault::input if there is none.
  std::vector<StepId> find(const std::string& name) const;
  // The steps that bring pinned files into the store.
  std::vector<StepId> downloads() const;
};

}  // namespace ww::planner
