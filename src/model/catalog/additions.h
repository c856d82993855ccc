// The packages that runs have added to a recipe by themselves, as its lock keeps them.
//
// Most are for the whole recipe, or for one package of a collection. One that a project's cibuildwheel
// commands installed with yum is only for the builds that have those same commands, so that it goes when they
// change and reaches no other platform.
#pragma once

#include "core/engine/findings.h"
#include "model/catalog/catalog.h"
#include "model/lock/lock.h"

namespace ww::catalog {

// The key of the entry for builds with these scripts. An empty architecture is the host's.
lock::Key entry_for_commands(const std::string& prepare, const std::string& before,
                             const std::string& architecture);
lock::Key entry_for_commands(const recipe::Variant& variant);

// Nothing if the lock has no such entry. Throws Fault::input for one that was edited out of shape.
std::vector<Package> additions_in(const lock::Lock& lock, const lock::Key& key);
// Gives a recipe's record the packages that its lock has added, and notes which entries that used.
void apply_additions(lock::Answers& answers, recipe::Variant& variant);
// Returns false if the entry already had the package.
bool record_addition(lock::Lock& lock, const lock::Key& key, const Package& package);
void forget_addition(lock::Lock& lock, const lock::Key& key, const Package& package);

// The package that meets a need, and the key of the entry that is to hold it.
Package package_for(const engine::Need& need, const Catalog& catalog);
lock::Key entry_for(const engine::Need& need);

}  // namespace ww::catalog
