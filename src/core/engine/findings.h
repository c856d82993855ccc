// A Finding is a fact that a step found, and a Need is a package that it lacks. Operations make them and the
// run acts on them; the engine only stores and carries them.
#pragma once

#include <string>
#include <vector>

namespace ww::engine {

// A fact that a step found. `kind` and `subject` are its identity, and `text` is only for people.
struct Finding {
  std::string kind;     // "stray-symlinks"
  std::string subject;  // the names that it is about, with none of our own words
  std::string text;
};

using Findings = std::vector<Finding>;

// A package that a failed step lacks. The run may add it, and then plans and runs the step again.
struct Need {
  std::string package;
  bool is_tool = false;
  // If these are set, it is only for the builds that have the commands of this digest, on this architecture.
  std::string commands;
  std::string architecture;
  std::string owner;  // the package of a collection that it is for
  // A guess comes from the step's log, so the lock keeps it only if the step then succeeds.
  bool is_guess = false;
  std::string missed;                   // the header, library or command that the guess is for
  std::vector<std::string> all_missed;  // all of those that the log named
};

}  // namespace ww::engine
