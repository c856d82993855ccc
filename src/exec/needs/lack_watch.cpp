#include "exec/needs/lack_watch.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "core/base/escapes.h"
#include "core/base/text.h"
#include "formats/wheel/finding.h"
#include "model/catalog/additions.h"

namespace ww::needs {
namespace {

// What is missed in looser words counts only this near the end, since builds look for much that they can
// spare.
constexpr std::size_t lines_kept = 80;
constexpr std::size_t misses_kept = 100;
constexpr int most_searches = 3;

std::string names_of(const std::vector<const catalog::Listing*>& found) {
  std::vector<std::string> names;
  names.reserve(found.size());
  for (const catalog::Listing* listing : found) names.push_back(listing->package.name);
  return join(names, ", ");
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

void LackWatch::take_log(std::string_view piece) {
  constexpr std::size_t longest = 1024;
  while (const auto parts = split_once(piece, "\n")) {
    take_line(line_.append(parts->first.substr(0, longest)));
    line_.clear();
    piece = parts->second;
  }
  if (line_.size() < longest) line_ += piece.substr(0, longest);
}

void LackWatch::note(Found& found, const catalog::Listing* listing) const {
  if (listing != nullptr && !listing->package.is_in(*outfit_.variant) &&
      std::ranges::count(found, listing) == 0)
    found.push_back(listing);
}

void LackWatch::take_request(const std::string& kind, const std::string& name) {
  if (kind == "foreign") {
    called_other_system_ = true;
    return;
  }
  const catalog::Catalog& catalog = *outfit_.catalog;
  const catalog::Listing* listing = kind == "file"      ? catalog.by_standard_file(name)
                                    : kind == "command" ? catalog.by_sign(name)
                                                        : catalog.by_system_name(name);
  note(asked_for_, listing);
  if (kind != "package") return;
  note(installed_, listing);
  if (listing == nullptr && std::ranges::count(unknown_, name) == 0) unknown_.push_back(name);
}

void LackWatch::take_line(const std::string& line) {
  static const RE2 request(R"(\[wheelworks: it asks for the (command|package|file|foreign) (\S+)\])",
                           RE2::Latin1);
  if (line.starts_with("[wheelworks: ")) {
    std::string kind;
    std::string name;
    if (outfit_.has_stand_ins && RE2::FullMatch(line, request, &kind, &name)) take_request(kind, name);
    return;
  }
  if (outfit_.is_test || line.empty()) return;
  if (last_lines_.size() == lines_kept) last_lines_.pop_front();
  if (const std::optional<Miss> miss = miss_in(last_lines_.emplace_back(without_escapes(line)))) {
    std::erase(misses_, *miss);
    if (misses_.size() == misses_kept) misses_.pop_back();
    misses_.push_front(*miss);
  }
}

// Of the last line that misses something known, unless a later one says exactly what is missing.
const catalog::Listing* LackWatch::named_at_the_end() const {
  for (const std::string& line : std::views::reverse(last_lines_)) {
    if (miss_in(line)) break;
    Found found;
    for (const std::string& word : words_of_complaint(line)) note(found, outfit_.catalog->by_sign(word));
    // What is missed is named last: "CMake could not find ZLIB".
    if (!found.empty()) return found.back();
  }
  return nullptr;
}

bool LackWatch::failed_as_another_system(const engine::Result& result) const {
  return called_other_system_ && asked_for_.empty() && result.failure && result.failure->exit_code != 0 &&
         !result.failure->timed_out;
}

std::string LackWatch::unknown_hint() const {
  if (unknown_.empty()) return {};
  return fmt::format(
      "nothing stands in for the system package {}: name a conda-forge package under `libraries` or `tools`, "
      "or "
      "list it in a file for --system-packages",
      list_some(unknown_));
}

// However the script ended, it did so without what a stand-in stood for.
void LackWatch::answer_requests(engine::Result& result) const {
  if (outfit_.adding == lock::Adding::nothing) {
    throw Error(Fault::input,
                fmt::format("it asks for {}, which the lock does not pin", names_of(asked_for_)),
                "run `wheelworks lock` while online, and commit the result");
  }
  engine::Failure failure{.message = "it lacks " + names_of(asked_for_)};
  std::vector<std::string> lines;
  for (const catalog::Listing* listing : asked_for_) {
    catalog::Lack lack{.package = listing->package.name, .is_tool = listing->package.is_tool};
    if (outfit_.variant->cibuildwheel && std::ranges::count(installed_, listing) > 0)
      lack.entry = catalog::entry_for_commands(*outfit_.variant);
    failure.lacks.push_back(lack.text());
    lines.push_back('`' + listing->package.recipe_line() + '`');
  }
  failure.hint = "add to the recipe " + join(lines, " and ");
  result.failure = std::move(failure);
}

void LackWatch::judge_success(engine::Result& result) const {
  if (!unknown_.empty() && !outfit_.is_test && !outfit_.variant->repair.allow.contains("missing-package")) {
    result.failure = {.message = "it went on after it could not install " + list_some(unknown_),
                      .hint = wheel::accept_hint("missing-package", unknown_hint())};
    return;
  }
  if (!unknown_.empty()) result.warnings.push_back(unknown_hint());
  Found missed;
  for (const Miss& miss : misses_) {
    if (outfit_.builds_wheel && miss.kind <= Miss::Kind::library)
      note(missed, outfit_.catalog->by_sign(miss.name));
  }
  for (const catalog::Listing* listing : missed) {
    result.warnings.push_back(fmt::format(
        "it went on without {}, so the wheel may lack a feature (to have it, add to the recipe `{}`)",
        listing->package.name, listing->package.recipe_line()));
  }
}

void LackWatch::propose(const catalog::Package& package, const std::string& missed, bool is_standard,
                        engine::Failure& failure) const {
  const bool learns = outfit_.adding == lock::Adding::anything;
  const std::string cure = fmt::format(
      "{}add to the recipe `{}`", learns ? "" : learn_hint(outfit_.adding) + ", or ", package.recipe_line());
  failure.hint = join_names({failure.hint, cure}, "; or ");
  if (!learns && (!is_standard || !outfit_.has_stand_ins || outfit_.adding == lock::Adding::nothing)) return;
  catalog::Lack lack{.package = package.name, .is_tool = package.is_tool, .is_guess = true, .missed = missed};
  for (const Miss& miss : misses_) lack.all_missed.push_back(miss.name);
  failure.lacks = {lack.text()};
}

// One package at a time, and the last that was missed: the build got past the others.
void LackWatch::explain_failure(engine::Failure& failure, const engine::StepContext& context) const {
  if (failure.hint.empty()) failure.hint = unknown_hint();
  const bool is_guards = failure.exit_code == 0;
  if (const catalog::Listing* listing = is_guards || !unknown_.empty() ? nullptr : named_at_the_end())
    return propose(listing->package, "", listing->is_standard, failure);
  // A guard quotes the error of the extension that is missing.
  std::vector<Miss> misses(misses_.begin(), misses_.end());
  std::ranges::stable_partition(misses,
                                [&](const Miss& miss) { return contains(failure.hint, ": " + miss.name); });
  for (const std::string& name : unknown_) misses.insert(misses.begin(), {Miss::Kind::system_package, name});
  std::optional<Miss> unknown;
  int searches = outfit_.adding == lock::Adding::anything && outfit_.search ? most_searches : 0;
  for (const Miss& miss : misses) {
    const bool is_package = miss.kind == Miss::Kind::system_package;
    const catalog::Listing* listing = is_package ? nullptr : outfit_.catalog->by_sign(miss.name);
    if (listing != nullptr && !listing->package.is_in(*outfit_.variant))
      return propose(listing->package, miss.name, listing->is_standard, failure);
    const std::optional<std::string> name = searches-- > 0 ? outfit_.search(miss, context) : std::nullopt;
    if (const catalog::Package package = catalog::Package::named(name.value_or(""), miss.is_tool());
        name && !package.is_in(*outfit_.variant))
      return propose(package, miss.name, false, failure);
    if (!unknown && !is_package && listing == nullptr && !name) unknown = miss;
  }
  if (unknown && (!is_guards || contains(failure.hint, ": " + unknown->name)))
    failure.hint = join_names({failure.hint, how_to_add(*unknown, outfit_.adding)}, "; ");
}

void LackWatch::conclude(engine::Result& result, const engine::StepContext& context) {
  take_log("\n");
  if (!asked_for_.empty()) return answer_requests(result);
  if (!result.failure) judge_success(result);
  if (result.failure && !result.failure->timed_out &&
      (result.failure->exit_code != 0 || outfit_.builds_wheel || !unknown_.empty()))
    explain_failure(*result.failure, context);
}

}  // namespace ww::needs
