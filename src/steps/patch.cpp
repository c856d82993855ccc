#include "steps/patch.h"

#include <fmt/core.h>

#include "patch/apply.h"
#include "source/file_times.h"

namespace ww::steps {

std::shared_ptr<const engine::Operation> patch_operation(const std::vector<fs::path>& patches) {
  engine::Settings settings;
  std::vector<std::pair<std::string, std::string>> diffs;
  for (const fs::path& path : patches) {
    const auto& [name, text] = diffs.emplace_back(path.filename(), read_file(path));
    settings[fmt::format("patch {} ({})", diffs.size(), name)] = Digest::of(text).hex();
  }
  return engine::make_operation(
      "patch/2", std::move(settings), [diffs = std::move(diffs)](const engine::StepContext& context) {
        store::Tree tree = context.input(unpatched_input);
        for (const auto& diff : diffs) {
          const store::Tree before = tree;
          tree = with_context("cannot apply " + diff.first,
                              [&] { return patch::apply(context.store, tree, diff.second); });
          source::date_changes_last(tree, before);
        }
        return engine::Result{.output = context.store.put_tree(tree)};
      });
}

}  // namespace ww::steps
