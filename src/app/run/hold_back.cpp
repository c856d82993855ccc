#include "app/run/hold_back.h"

#include <fmt/core.h>

#include <span>

#include "app/run/aside.h"
#include "app/run/bisect.h"
#include "app/run/replay.h"
#include "core/base/log.h"
#include "core/base/text.h"
#include "formats/packaging/requirement.h"
#include "reporting/diagnose/printable.h"

namespace ww::run {
namespace {

using Locks = std::map<std::string, lock::Lock>;
using Versions = std::map<std::string, std::set<std::string>>;  // by package

bool pins_packages(const lock::Key& key, const lock::Entry& entry) {
  return key.kind == lock::Kind::requirements ||
         (!entry.asked.empty() && entry.asked.front().starts_with("pypi "));
}

Versions versions_in(const Locks& locks) {
  Versions versions;
  for (const auto& [recipe, lock] : locks) {
    for (const auto& [key, entry] : lock.entries) {
      if (!pins_packages(key, entry)) continue;
      for (const lock::PinnedFile& file : entry.files)
        versions[packaging::normalize_project_name(file.name)].insert(file.version);
    }
  }
  return versions;
}

std::string listed(const std::set<std::string>& versions) {
  return join({versions.begin(), versions.end()}, " and ");
}

struct TriedUpgrade {
  Locks locks;
  int exit_code = 0;
  std::string cause;
};

class UpgradeSearch {
 public:
  UpgradeSearch(const Request& request, const std::vector<recipe::Recipe>& recipes, Cancellation& cancel)
      : request_(request), recipes_(recipes), cancel_(cancel) {}

  PartialUpgrade run() {
    Locks old;
    for (const recipe::Recipe& recipe : recipes_)
      old[recipe.name] = lock::load_lock(request_.locks.path.value_or(recipe::lock_path_for(recipe.path)));
    const TriedUpgrade whole = attempt("the whole upgrade", old, request_.locks);
    if (whole.exit_code == 0) return {.locks = whole.locks};
    // An index that is down says nothing about any release.
    if (whole.exit_code != exit_code_for(Fault::step) || versions_in(old).empty()) return {};

    TriedUpgrade base = attempt("the old packages", with_packages_of(old, whole.locks), {});
    if (base.exit_code != 0) {
      warnings_.push_back(
          {"held-back", "tools",
           "the image, the tools and the sources stay at their pins, since with newer ones " + base.cause});
      base = attempt("the old lock", old, {});
    }
    if (base.exit_code != 0)
      return {.warnings = {{"held-back", "nothing",
                            "nothing is held back, since with the old lock too " + base.cause}}};
    good_ = base.locks;

    const Versions newest = versions_in(whole.locks);
    std::vector<std::string> moved;
    for (const auto& [name, versions] : versions_in(good_)) {
      const bool is_asked = request_.locks.start_afresh ||
                            contains(request_.locks.upgraded, name, packaging::normalize_project_name);
      // The failure may have come before the package was pinned.
      if (is_asked && value_or(newest, name) != versions) moved.push_back(name);
    }
    // A package may pass once another has moved.
    for (Versions before; before != versions_in(good_);) {
      before = versions_in(good_);
      held_.clear();
      take_what_passes(moved);
      moved = transformed(held_, &engine::Finding::subject);
    }
    append(warnings_, held_);
    return {.locks = good_, .warnings = warnings_};
  }

 private:
  static Locks with_packages_of(const Locks& old, Locks locks) {
    for (auto& [recipe, lock] : locks) {
      std::erase_if(lock.entries, [](const auto& each) { return pins_packages(each.first, each.second); });
      for (const auto& [key, entry] : old.at(recipe).entries) lock.entries.emplace(key, entry);
    }
    return locks;
  }

  TriedUpgrade attempt(const std::string& title, const Locks& locks, const lock::LockPolicy& change) {
    if (!request_.quiet) print(fmt::format("trying   {}\n", title));
    Request request = request_aside(request_, {});
    request.locks.given = locks;
    request.locks.learn = request_.locks.learn;
    request.locks.start_afresh = change.start_afresh;
    request.locks.follow_refs = change.follow_refs;
    request.locks.upgraded = change.upgraded;
    const report::Run run = run_aside(request, recipes_, cancel_);
    cancel_.check();
    const report::StepRecord* failed = step_to_bisect(run, "");
    const std::string cause = failed != nullptr
                                  ? failed->info.name + " fails: " + failed->cause_or_unknown().text
                                  : "the run fails: " + run.end.failure.value_or(engine::Failure{}).message;
    return {.locks = locks_of(run),
            .exit_code = run.end.exit_code,
            .cause = diagnose::printable(first_line(cause))};
  }

  void take_what_passes(std::span<const std::string> names) {
    const Versions before = versions_in(good_);
    lock::LockPolicy change;
    std::ranges::copy_if(names, std::back_inserter(change.upgraded),
                         [&](const std::string& name) { return before.contains(name); });
    if (change.upgraded.empty()) return;
    const TriedUpgrade trial = attempt("the newest " + list_some(change.upgraded), good_, change);
    if (trial.exit_code == 0) {
      good_ = trial.locks;
    } else if (names.size() > 1) {
      take_what_passes(names.first(names.size() / 2));
      take_what_passes(names.subspan(names.size() / 2));
    } else {
      const std::string& name = names.front();
      const std::string tried = listed(value_or(versions_in(trial.locks), name));
      held_.push_back({"held-back", name,
                       fmt::format("{} stays at {}, since with {} {}", name, listed(before.at(name)),
                                   tried.empty() ? "its newest release" : tried, trial.cause)});
    }
  }

  const Request& request_;
  const std::vector<recipe::Recipe>& recipes_;
  Cancellation& cancel_;
  Locks good_;
  engine::Findings warnings_;
  engine::Findings held_;
};

}  // namespace

PartialUpgrade find_passing_upgrade(const Request& request, const std::vector<recipe::Recipe>& recipes,
                                    Cancellation& cancel) {
  return UpgradeSearch(request, recipes, cancel).run();
}

}  // namespace ww::run
