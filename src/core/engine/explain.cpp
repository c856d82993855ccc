#include "core/engine/explain.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/store/tree.h"

namespace ww::engine {
namespace {

using State = Forecast::State;
using Lines = std::vector<std::string>;

constexpr std::size_t most_lines = 20;

void append_indented(Lines& lines, const Lines& more) {
  for (std::size_t i = 0; i < std::min(more.size(), most_lines); ++i) lines.push_back("  " + more[i]);
  if (more.size() > most_lines) lines.push_back(fmt::format("  and {} more", more.size() - most_lines));
}

// The lines between the two texts' common start and common end.
Lines difference(const std::string& before, const std::string& after) {
  Lines old_lines = split_lines(before);
  Lines new_lines = split_lines(after);
  while (!old_lines.empty() && !new_lines.empty() && old_lines.back() == new_lines.back()) {
    old_lines.pop_back();
    new_lines.pop_back();
  }
  auto [old_line, new_line] =
      std::mismatch(old_lines.begin(), old_lines.end(), new_lines.begin(), new_lines.end());
  Lines lines;
  for (; old_line != old_lines.end(); ++old_line) lines.push_back("- " + *old_line);
  for (; new_line != new_lines.end(); ++new_line) lines.push_back("+ " + *new_line);
  return lines;
}

Lines changed_settings(const Settings& before, const Settings& after) {
  Lines lines;
  for (const auto& [label, value] : after) {
    const auto old = before.find(label);
    if (old != before.end() && old->second == value) continue;
    lines.push_back(label + (old == before.end() ? " was added" : " changed"));
    append_indented(lines, difference(old == before.end() ? "" : old->second, value));
  }
  for (const auto& [label, value] : before) {
    if (!after.contains(label)) lines.push_back(label + " was removed");
  }
  return lines;
}

class Explainer {
 public:
  Explainer(const Graph& graph, const std::vector<Forecast>& forecasts, const store::Store& store,
            Journal& journal)
      : graph_(graph), forecasts_(forecasts), store_(store), journal_(journal) {}

  std::string explain_from(StepId first) {
    std::string text;
    follow(first);
    // The list grows as causes are found.
    for (std::size_t next = 0; next < to_explain_.size(); ++next) {  // NOLINT(modernize-loop-convert)
      const Lines lines = explain_one(to_explain_[next]);
      text += join(lines, "\n  ") + "\n";
    }
    return text;
  }

 private:
  void follow(StepId step) {
    if (!contains(to_explain_, step)) to_explain_.push_back(step);
  }

  Lines explain_one(StepId id) {
    const Step& step = graph_[index_of(id)];
    const State state = forecasts_[index_of(id)].state;
    const std::string& name = step.info.name;
    if (state == State::skipped)
      return {name + " is skipped: `when` is false, for it or for a step that it needs"};
    if (step.traits.reuse == Reuse::never)
      return {name + " runs every time: its result is never taken from the cache"};
    const JournalEntry* past = journal_.find(step.info);
    if (past == nullptr)
      return {name +
              (state == State::cached ? " is cached" : " would run: it has not run with this cache before")};
    if (state == State::cached) return explain_last_run(step, *past, name + " is cached");

    Lines lines{name + (state == State::waiting ? " may run again:" : " would run again:")};
    const Manifest now = manifest_of(step, [&](StepId input) { return forecasts_[index_of(input)].output; });
    if (now.key() == past->key) {
      return explain_last_run(
          step, *past,
          name + " would run again: " +
              (past->failed ? "it failed, and a failure is never cached" : "its result is not in the cache"));
    }
    compare(step, past->key, now, lines);
    return lines;
  }

  Lines explain_last_run(const Step& step, const JournalEntry& past, const std::string& verdict) {
    const std::optional<Manifest> last = Manifest::load(store_, past.key);
    if (!past.earlier_key || !last) return {verdict + "; its inputs have not changed since it first ran"};
    Lines lines{verdict + "; it last ran again because:"};
    compare(step, *past.earlier_key, *last, lines);
    return lines;
  }

  // `after` lacks the inputs that are yet to be made.
  void compare(const Step& step, const Digest& earlier_key, const Manifest& after, Lines& lines) {
    const std::optional<Manifest> before = Manifest::load(store_, earlier_key);
    if (!before) {
      lines.emplace_back("its inputs changed, but the record of the earlier ones has been trimmed");
      return;
    }
    std::ranges::move(changed_settings(before->settings, after.settings), std::back_inserter(lines));
    for (const auto& [name, producer] : step.inputs) {
      const Step& maker = graph_[index_of(producer)];
      if (!after.inputs.contains(name)) {
        lines.push_back(fmt::format("input '{}' waits for {}", name, maker.info.name));
      } else if (!before->inputs.contains(name)) {
        lines.push_back(fmt::format("input '{}' was added", name));
        continue;
      } else if (before->inputs.at(name) != after.inputs.at(name)) {
        lines.push_back(fmt::format("input '{}', from {}, changed", name, maker.info.name));
        append_indented(lines, changed_files(before->inputs.at(name), after.inputs.at(name)));
      } else {
        continue;
      }
      if (!maker.is_quick) follow(producer);
    }
    for (const auto& [name, tree] : before->inputs) {
      if (!step.inputs.contains(name)) lines.push_back(fmt::format("input '{}' was removed", name));
    }
  }

  Lines changed_files(const Digest& before, const Digest& after) const {
    if (!store_.blob_size(before) || !store_.blob_size(after))
      return {"(its earlier files have been trimmed from the cache)"};
    Lines lines;
    for (const store::TreeChange& change :
         store::changes_between(store_.read_tree(before), store_.read_tree(after))) {
      lines.push_back(fmt::format("{}: {}", change.path, change.what));
    }
    return lines;
  }

  const Graph& graph_;
  const std::vector<Forecast>& forecasts_;
  const store::Store& store_;
  Journal& journal_;
  std::vector<StepId> to_explain_;
};

}  // namespace

std::string explain(const Graph& graph, const std::vector<Forecast>& forecasts, StepId step,
                    const store::Store& store, Journal& journal) {
  return Explainer(graph, forecasts, store, journal).explain_from(step);
}

}  // namespace ww::engine
