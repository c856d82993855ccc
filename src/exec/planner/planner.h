// Adds one recipe's steps to the graph, and answers its questions from the lock.
//
// Planning runs nothing. Where the lock has no answer, the plan gets a query step in its place. The run
// then runs the queries, writes their answers into the lock and plans again, until none is left.
#pragma once

#include "exec/planner/plan.h"
#include "exec/planner/services.h"
#include "exec/planner/unanswered.h"
#include "model/lock/downloads.h"
#include "model/lock/entries.h"
#include "model/recipe/recipe.h"

namespace ww::planner {

// A question for the world outside. The lock's entry of this key holds for as long as `asked` is the same.
struct Question {
  lock::Key key;
  std::vector<std::string> asked;
  std::function<engine::Step()> make_query;  // its output must come from answer()
  // An answer that needs no query, such as one that comes with the program.
  std::function<std::optional<lock::Entry>()> preset;
  // Whether the entry of another matrix record or owner answers too, if it was asked the same. A record's
  // label may depend on the platforms chosen.
  bool is_shared = false;
};

class Planner {
 public:
  Planner(Plan& plan, const Services& services, const recipe::Recipe& recipe, const lock::Answers& answers,
          Diagnostics& diagnostics)
      : plan_(plan), services_(services), recipe_(recipe), answers_(answers), diagnostics_(diagnostics) {}

  const Services& services() const { return services_; }
  const recipe::Recipe& recipe() const { return recipe_; }
  const lock::Answers& answers() const { return answers_; }
  Diagnostics& diagnostics() const { return diagnostics_; }

  // Names a step "<recipe>/<target>/<name>", or "<recipe>/<name>" without a target.
  engine::StepInfo info(const std::string& target, const std::string& name, std::string title) const;
  const engine::StepInfo& info_of(StepId step) const { return plan_.graph[index_of(step)].info; }

  // A step with the name and the identity of an earlier one is not added again. One with only its name is
  // renamed.
  StepId add(engine::Step step);

  // Returns the lock's answer, as a type of lock/entries.h. Throws Unanswered if the lock has none.
  template <class Answer>
  Answer pin(const Question& question) {
    const lock::Entry entry = pin_entry(question);
    return with_context("the lock's entry " + lock::format_key(question.key),
                        [&] { return Answer::from(entry); });
  }

  // Like pin(), for an answer that follows from a step's inputs, such as a backend's requirements. The cache
  // keeps that, and no lock does.
  lock::Entry ask(engine::Step query);

  // The lock's entry, whatever was asked for it.
  const lock::Entry* previous(const lock::Key& key) const { return answers_.lock.find(key); }
  // The entries that pin() has returned so far.
  const lock::Lock& pinned() const { return plan_.pinned[recipe_.name]; }

  // The pins of what scripts download for themselves. Unlike all else here, they grow while steps run.
  const std::shared_ptr<lock::DownloadPins>& downloads() const { return answers_.downloads; }
  recipe::Network network_for(recipe::Network stated) const {
    const bool is_open = stated == recipe::Network::unstated || stated == recipe::Network::packages;
    return is_open && downloads()->learns() ? recipe::Network::pinned : stated;
  }

  // Has a record that is in no recipe last as long as the plan, whose operations refer to it.
  const recipe::Variant& keep(recipe::Variant variant) {
    return *plan_.kept_variants.emplace_back(std::make_shared<const recipe::Variant>(std::move(variant)));
  }

  void want_member(WantedMember member) { plan_.wanted_members.push_back(std::move(member)); }
  void mark_python(const std::string& version) { plan_.pythons[recipe_.name].insert(version); }
  void mark_origin(StepId step, const lock::Key& source) { plan_.origins[step].insert(source); }
  void mark_product(StepId step) { plan_.products.push_back(step); }
  void mark_distribution(StepId step) {
    mark_product(step);
    plan_.distributions.push_back(step);
  }
  void mark_package(StepId step, recipe::BuiltPackage package) { plan_.packages[step] = std::move(package); }
  void mark_snapshot(StepId step, const fs::path& place) { plan_.snapshots[step] = place; }
  void mark_due(DueWheel wheel) { plan_.due_wheels.push_back(std::move(wheel)); }
  void mark_publishing(StepId step) { plan_.publishing.push_back(step); }
  void mark_indivisible(StepId step) { plan_.indivisible.push_back(step); }

 private:
  // Tells equal steps before they run. It is the step's key, with its inputs' identities in place of their
  // contents.
  Digest identity_of(const engine::Step& step);
  std::optional<lock::Key> answering_entry(const Question& question) const;
  lock::Entry pin_entry(Question question);
  StepId add_query(Query query, const std::function<engine::Step()>& make_query);

  Plan& plan_;
  const Services& services_;
  const recipe::Recipe& recipe_;
  const lock::Answers& answers_;
  Diagnostics& diagnostics_;
  std::map<StepId, Digest> identities_;
};

}  // namespace ww::planner
