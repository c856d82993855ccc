// The packages that runs have added to a recipe by themselves, as its lock keeps them.
//
// Most are for the whole recipe. One that a project's cibuildwheel commands installed with yum is only for
// the builds that have those same commands, so that it goes when they change and reaches no other platform.
#pragma once

#include "model/catalog/catalog.h"
#include "model/lock/lock.h"

namespace ww::catalog {

// The key of the entry for builds with these scripts. An empty architecture is the host's.
lock::Key entry_for_commands(const std::string& prepare, const std::string& before,
                             const std::string& architecture);
lock::Key entry_for_commands(const recipe::Variant& variant);

// Nothing if the lock has no such entry. Throws Fault::input for one that was edited out of shape.
std::vector<Package> additions_in(const lock::Lock& lock, const lock::Key& key);
void record_addition(lock::Lock& lock, const lock::Key& key, const Package& package);
void forget_addition(lock::Lock& lock, const lock::Key& key, const Package& package);

// One item of engine::Failure::lacks.
struct Lack {
  std::string package;  // its name in the catalog, or else in conda-forge
  bool is_tool = false;
  bool is_guess = false;  // from a log, and so kept only if the step then succeeds
  lock::Key entry{lock::Kind::added};
  // For a guess: the name of what it is for, and those of all that the log missed.
  std::string missed;
  std::vector<std::string> all_missed;

  Package package_in(const Catalog& catalog) const;
  static Lack parse(const std::string& text);
  std::string text() const;
};

}  // namespace ww::catalog
