#include "exec/needs/need_finder.h"

#include <fmt/core.h>

#include <ranges>

#include "core/base/escapes.h"
#include "core/base/text.h"
#include "exec/needs/stand_ins.h"
#include "formats/wheel/finding.h"
#include "model/catalog/additions.h"

namespace ww::needs {
namespace {

// What is missed in looser words counts only this near the end, since builds look for much that they can
// spare.
constexpr std::size_t lines_kept = 80;
constexpr std::size_t misses_kept = 100;
constexpr int most_searches = 3;

std::string names_of(const std::vector<const catalog::SystemPackage*>& found) {
  return join(transformed(found, [](const auto* listed) { return listed->package.name; }), ", ");
}

std::string learn_hint(lock::Adding adding) {
  return adding == lock::Adding::nothing ? "build with --learn and without --locked or --offline"
                                         : "build with --learn";
}

std::string how_to_add(const Miss& miss, lock::Adding adding) {
  const bool has_searched = adding == lock::Adding::anything;
  return fmt::format(
      "the sandbox lacks {}{} name its conda-forge package under `{}` in a recipe{}", miss.describe(),
      has_searched ? ", and --learn found no package that has it:" : ": " + learn_hint(adding) + ", or",
      miss.is_tool() ? "tools" : "libraries",
      miss.is_tool() ? "" : ", or build it there with `source` and `run`");
}

}  // namespace

void NeedFinder::take_log(std::string_view piece) {
  lines_.feed(piece, [&](const std::string& line) { take_line(line); });
}

void NeedFinder::note(Found& found, const catalog::SystemPackage* listed) const {
  if (listed != nullptr && !listed->package.is_in(*step_.variant) && !contains(found, listed))
    found.push_back(listed);
}

void NeedFinder::take_request(const engine::Finding& request) {
  const std::string& name = request.subject;
  if (request.kind == asks_for::foreign) called_other_system_ = true;
  if (request.kind == asks_for::file) note(asked_for_, step_.catalog->by_standard_file(name));
  if (request.kind == asks_for::command) note(asked_for_, step_.catalog->by_sign(name));
  if (request.kind != asks_for::package) return;
  const catalog::SystemPackage* listed = step_.catalog->by_system_name(name);
  note(asked_for_, listed);
  note(installed_, listed);
  if (listed == nullptr) unknown_.push_back(name);
}

void NeedFinder::take_line(const std::string& line) {
  if (step_.is_test || line.empty() || line.starts_with(engine::own_line_mark)) return;
  if (last_lines_.size() == lines_kept) last_lines_.pop_front();
  if (const std::optional<Miss> miss = miss_in(last_lines_.emplace_back(without_escapes(line)))) {
    std::erase(misses_, *miss);
    if (misses_.size() == misses_kept) misses_.pop_back();
    misses_.push_front(*miss);
  }
}

// The listed package that the last complaint names. Null if a later line says exactly what is missing.
const catalog::SystemPackage* NeedFinder::named_at_the_end() const {
  for (const std::string& line : std::views::reverse(last_lines_)) {
    if (miss_in(line)) break;
    Found found;
    for (const std::string& word : words_of_complaint(line)) note(found, step_.catalog->by_sign(word));
    // What is missed is named last: "CMake could not find ZLIB".
    if (!found.empty()) return found.back();
  }
  return nullptr;
}

bool NeedFinder::failed_as_another_system(const engine::Result& result) const {
  return called_other_system_ && asked_for_.empty() && result.failure && result.failure->exit_code != 0 &&
         !result.failure->timed_out;
}

std::string NeedFinder::unknown_hint() const {
  if (unknown_.empty()) return {};
  return fmt::format(
      "nothing stands in for the system package {}: name a conda-forge package under `libraries` or `tools`, "
      "or "
      "list it in a file for --system-packages",
      list_some(unknown_));
}

// However the script ended, it did so without what a stand-in stood for.
void NeedFinder::answer_requests(engine::Result& result) const {
  if (step_.adding == lock::Adding::nothing) {
    throw Error(Fault::input,
                fmt::format("it asks for {}, which the lock does not pin", names_of(asked_for_)),
                "run `wheelworks lock` while online, and commit the result");
  }
  engine::Failure failure{.message = "it lacks " + names_of(asked_for_)};
  std::vector<std::string> lines;
  for (const catalog::SystemPackage* listed : asked_for_) {
    engine::Need need{.package = listed->package.name, .is_tool = listed->package.is_tool};
    if (step_.variant->ties_additions_to_commands && contains(installed_, listed)) {
      const lock::Key entry = catalog::entry_for_commands(*step_.variant);
      need.commands = entry.digest;
      need.architecture = entry.architecture;
    }
    failure.needs.push_back(need);
    lines.push_back('`' + listed->package.recipe_line() + '`');
  }
  failure.hint = "add to the recipe " + join(lines, " and ");
  result.failure = std::move(failure);
}

void NeedFinder::judge_success(engine::Result& result) const {
  if (!unknown_.empty() && !step_.is_test && !step_.variant->repair.allow.contains("missing-package")) {
    const std::string message = "it went on after it could not install " + list_some(unknown_);
    result.failure = engine::Failure::from(wheel::refusal("missing-package", message, unknown_hint()));
    return;
  }
  if (!unknown_.empty()) result.warnings.push_back({"missing-package", join(unknown_, ", "), unknown_hint()});
  Found missed;
  for (const Miss& miss : misses_) {
    if (step_.builds_wheel && miss.kind <= Miss::Kind::library)
      note(missed, step_.catalog->by_sign(miss.name));
  }
  for (const catalog::SystemPackage* listed : missed) {
    result.warnings.push_back(
        {"missing-feature", listed->package.name,
         fmt::format(
             "it went on without {}, so the wheel may lack a feature (to have it, add to the recipe `{}`)",
             listed->package.name, listed->package.recipe_line())});
  }
}

void NeedFinder::propose(const catalog::Package& package, const std::string& missed, bool is_standard,
                         engine::Failure& failure) const {
  const bool learns = step_.adding == lock::Adding::anything;
  const std::string cure = fmt::format(
      "{}add to the recipe `{}`", learns ? "" : learn_hint(step_.adding) + ", or ", package.recipe_line());
  failure.hint = join_names({failure.hint, cure}, "; or ");
  if (!learns && (!is_standard || !step_.has_stand_ins || step_.adding == lock::Adding::nothing)) return;
  engine::Need need{.package = package.name, .is_tool = package.is_tool, .is_guess = true, .missed = missed};
  for (const Miss& miss : misses_) need.all_missed.push_back(miss.name);
  failure.needs = {need};
}

// This proposes only one package, for the last thing that was missed, since the build got past the others.
void NeedFinder::explain_failure(engine::Failure& failure, const engine::StepContext& context) const {
  if (failure.hint.empty()) failure.hint = unknown_hint();
  const bool is_refusal = failure.exit_code == 0;
  if (const catalog::SystemPackage* listed = is_refusal || !unknown_.empty() ? nullptr : named_at_the_end())
    return propose(listed->package, "", listed->is_standard, failure);
  std::vector<Miss> misses(misses_.begin(), misses_.end());
  for (const std::string& name : unknown_) misses.insert(misses.begin(), {Miss::Kind::system_package, name});
  std::optional<Miss> unknown;
  int searches = step_.adding == lock::Adding::anything && step_.search ? most_searches : 0;
  for (const Miss& miss : misses) {
    const bool is_package = miss.kind == Miss::Kind::system_package;
    const catalog::SystemPackage* listed = is_package ? nullptr : step_.catalog->by_sign(miss.name);
    if (listed != nullptr && !listed->package.is_in(*step_.variant))
      return propose(listed->package, miss.name, listed->is_standard, failure);
    const std::optional<std::string> name = searches-- > 0 ? step_.search(miss, context) : std::nullopt;
    if (const catalog::Package package = catalog::Package::named(name.value_or(""), miss.is_tool());
        name && !package.is_in(*step_.variant))
      return propose(package, miss.name, false, failure);
    if (!unknown && !is_package && listed == nullptr && !name) unknown = miss;
  }
  if (unknown && !is_refusal)
    failure.hint = join_names({failure.hint, how_to_add(*unknown, step_.adding)}, "; ");
}

void NeedFinder::conclude(engine::Result& result, const engine::StepContext& context) {
  take_log("\n");
  for (const engine::Finding& finding : result.findings) {
    if (!step_.has_stand_ins || finding.kind == guard_finding) continue;
    context.note_after_output(fmt::format("it asks for the {} {}", finding.kind, finding.subject));
    take_request(finding);
  }
  if (!asked_for_.empty()) return answer_requests(result);
  if (!result.failure) judge_success(result);
  if (result.failure && !result.failure->timed_out &&
      (result.failure->exit_code != 0 || step_.builds_wheel || !unknown_.empty()))
    explain_failure(*result.failure, context);
}

}  // namespace ww::needs
