#include "app/run/loop.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/run/members.h"
#include "app/run/recipes.h"
#include "app/run/replay.h"
#include "exec/planner/trees.h"
#include "formats/packaging/requirement.h"
#include "model/catalog/additions.h"

namespace ww::run {
namespace {

// A failure that adds a package changes the wheels. It stops publishing by itself, unless it is ignored, or
// is in another recipe whose wheel the publishing one uses.
bool may_publish_too_early(const planner::Plan& plan) {
  return std::ranges::any_of(plan.publishing, [&](StepId publishing) {
    const std::string& recipe = plan.graph[index_of(publishing)].info.recipe;
    return std::ranges::any_of(engine::closure_of(plan.graph, {publishing}), [&](StepId need) {
      const engine::Step& step = plan.graph[index_of(need)];
      return step.on_error != engine::OnError::fail || step.info.recipe != recipe;
    });
  });
}

fs::path sole_file(const store::Store& store, const Digest& tree) {
  return store.verified_path(store.read_tree(tree).entries().begin()->second.blob.digest);
}

}  // namespace

Loop::Loop(const Request& request, const std::vector<recipe::Recipe>& recipes, lock::LockFiles& locks,
           const store::Store& store, const Cancellation& cancel, MakePlan make_plan)
    : request_(request),
      recipes_(recipes),
      locks_(locks),
      store_(store),
      cancel_(cancel),
      make_plan_(std::move(make_plan)) {
  for (const std::string& operand : request.recipes) {
    if (const auto requirement = release_named_by(operand))
      releases_[packaging::Requirement(*requirement).project] = *requirement;
  }
  for (const recipe::Recipe& recipe : recipes) learned_.members[recipe.name] = recipe.members;
  this->make_plan();
}

engine::Outcomes Loop::run(const Driver& driver) {
  Stage stage = Stage::releases;
  while (true) {
    const std::vector<StepId> steps = steps_of(stage, driver);
    engine::Outcomes outcomes =
        steps.empty() ? engine::Outcomes(plan_.graph.size()) : driver.run_steps(steps);
    const bool has_added = learn_needs(outcomes, driver);
    if (learn(stage, steps, outcomes) || has_added) {
      make_plan();
      stage = Stage::releases;
    } else if (stage == driver.last) {
      return outcomes;
    } else {
      stage = static_cast<Stage>(static_cast<int>(stage) + 1);
    }
  }
}

void Loop::make_plan() {
  std::vector<recipe::Recipe> recipes = recipes_as_learned();
  plan_ = make_plan_(recipes, learned_.awaits_siblings);
  // The plan refers to the elements, which a move leaves where they are.
  planned_recipes_ = std::move(recipes);
  for (const auto& [recipe, pinned] : plan_.pinned) {
    std::vector<lock::Key> unanswered;
    for (const planner::Query& query : plan_.queries) {
      if (query.recipe == recipe && query.for_lock) unanswered.push_back(query.entry);
    }
    locks_.note_use(recipe, pinned, unanswered);
  }
}

std::vector<recipe::Recipe> Loop::recipes_as_learned() {
  std::vector<recipe::Recipe> recipes = recipes_;
  for (recipe::Recipe& recipe : recipes) {
    if (is_unread_release(recipe.name)) continue;
    if (releases_.contains(recipe.name)) recipe = learned_.releases.at(recipe.name);
    lock::Answers& answers = locks_.answers().at(recipe.name);
    for (recipe::Variant& variant : recipe.variants) catalog::apply_additions(answers, variant);
    recipe.members = learned_.members[recipe.name];
    for (auto& [id, member] : recipe.members) {
      for (recipe::Variant& variant : member.variants) catalog::apply_additions(answers, variant);
    }
  }
  return recipes;
}

bool Loop::is_unread_release(const std::string& recipe) const {
  return releases_.contains(recipe) && !learned_.releases.contains(recipe);
}

std::vector<StepId> Loop::steps_of(Stage stage, const Driver& driver) const {
  if (stage == Stage::goals) return driver.goals();
  std::vector<StepId> steps;
  if (stage == Stage::unpublished && may_publish_too_early(plan_)) {
    steps = engine::closure_of(plan_.graph, driver.goals());
    std::erase_if(steps, [&](StepId step) { return contains(plan_.publishing, step); });
  } else if (stage == Stage::releases) {
    for (const auto& [step, sources] : plan_.origins) {
      const bool is_own_source = sources.contains({.kind = lock::Kind::source});
      if (is_own_source && is_unread_release(plan_.graph[index_of(step)].info.recipe)) steps.push_back(step);
    }
    for (const planner::WantedMember& wanted : plan_.wanted_members) {
      if (wanted.sdist) steps.push_back(*wanted.sdist);
    }
  } else if (stage == Stage::queries) {
    for (const planner::Query& query : ready_queries()) {
      if (request_.replay && query.for_lock)
        refuse_other_pin(request_.replay->past, query.recipe, query.entry);
      steps.push_back(query.step);
    }
  }
  return steps;
}

std::vector<planner::Query> Loop::ready_queries() const {
  std::vector<planner::Query> queries = plan_.ready_queries(request_.only);
  // A query is a step only until it is answered, so one that `shell` or `why` looks at stays unanswered.
  for (const StepId inspected : plan_.matching(request_.inspected_step))
    std::erase_if(queries, [&](const planner::Query& query) { return query.step == inspected; });
  // A statement has no pins for the other wheels of its run.
  if (request_.locks.has_gaps) std::erase_if(queries, std::mem_fn(&planner::Query::for_lock));
  return queries;
}

bool Loop::learn(Stage stage, const std::vector<StepId>& steps, const engine::Outcomes& outcomes) {
  if (stage == Stage::releases) return learn_releases(steps, outcomes) || learn_members(outcomes);
  if (stage == Stage::queries) return learn_answers(outcomes);
  return stage == Stage::siblings && plan_.awaits_siblings && std::exchange(learned_.awaits_siblings, false);
}

bool Loop::learn_releases(const std::vector<StepId>& fetches, const engine::Outcomes& outcomes) {
  const std::size_t known = learned_.releases.size();
  for (const StepId fetch : fetches) {
    const std::optional<Digest> output = engine::output_of(outcomes, fetch);
    const std::string& name = plan_.graph[index_of(fetch)].info.recipe;
    if (!output || !is_unread_release(name)) continue;
    learned_.releases.emplace(name,
                              recipe_of_release(request_, releases_.at(name), sole_file(store_, *output)));
  }
  return learned_.releases.size() > known;
}

bool Loop::learn_members(const engine::Outcomes& outcomes) {
  bool has_learned = false;
  for (const planner::WantedMember& wanted : plan_.wanted_members) {
    const std::optional<Digest> output =
        wanted.sdist ? engine::output_of(outcomes, *wanted.sdist) : std::nullopt;
    recipe::Member& member = learned_.members[wanted.recipe][wanted.id];
    if ((wanted.sdist && !output) || member.builds == wanted.builds) continue;
    member = read_member(request_, *std::ranges::find(recipes_, wanted.recipe, &recipe::Recipe::name), wanted,
                         output ? sole_file(store_, *output) : "");
    has_learned = true;
  }
  return has_learned;
}

bool Loop::learn_answers(const engine::Outcomes& outcomes) {
  bool has_learned = false;
  for (const planner::Query& query : ready_queries()) {
    const std::optional<Digest> output = engine::output_of(outcomes, query.step);
    if (!output) continue;
    lock::Answers& answers = locks_.answers().at(query.recipe);
    lock::Entry entry = planner::read_answer(store_, *output);
    entry.asked = query.asked;
    (query.for_lock ? answers.lock : answers.for_this_run).put_answer(query.entry, entry);
    has_learned = true;
  }
  return has_learned;
}

bool Loop::learn_needs(const engine::Outcomes& outcomes, const Driver& driver) {
  std::vector<std::pair<std::string, engine::Need>> needs;
  for (std::size_t index = 0; index < outcomes.size(); ++index) {
    const engine::StepInfo& step = plan_.graph[index].info;
    const std::optional<engine::Outcome>& outcome = outcomes[index];
    if (outcome && outcome->output) locks_.answers().at(step.recipe).unmended_steps.erase(step.name);
    if (!outcome || !outcome->failure) continue;
    for (const engine::Need& need : outcome->failure->needs) {
      if (need.is_guess) weigh_guess(step, need);
      needs.emplace_back(step.recipe, need);
    }
  }
  if (cancel_.requested()) return false;
  // Packages are added only now, so that what one step needs stays although another has given it up.
  bool has_added = false;
  for (const auto& [recipe, need] : needs) {
    const catalog::Package package = catalog::package_for(need, *request_.catalog);
    if (!catalog::record_addition(locks_.answers().at(recipe).additions, catalog::entry_for(need), package))
      continue;
    driver.note(fmt::format("{}: added `{}`, and trying again", join_names({recipe, need.owner}, "/"),
                            package.recipe_line()));
    has_added = true;
  }
  return has_added;
}

// If a step now fails for something that it had already missed before the last guess, that guess may have
// been for a mere probe, and is taken back. If it was needed after all, it is guessed a second time, and then
// stays.
void Loop::weigh_guess(const engine::StepInfo& step, const engine::Need& guess) {
  lock::Answers& answers = locks_.answers().at(step.recipe);
  answers.unmended_steps.insert(step.name);
  std::vector<engine::Need>& guesses = learned_.guesses[step.name];
  if (!guesses.empty()) {
    const engine::Need& last = guesses.back();
    const bool was_missed_before = contains(last.all_missed, guess.missed);
    const bool was_guessed_once = std::ranges::count(guesses, last.package, &engine::Need::package) == 1;
    if (was_missed_before && was_guessed_once && last.package != guess.package) {
      catalog::forget_addition(answers.additions, catalog::entry_for(last),
                               catalog::package_for(last, *request_.catalog));
    }
  }
  guesses.push_back(guess);
}

}  // namespace ww::run
