#include "app/run/output_folders.h"

#include <unistd.h>

#include "app/run/rebuild.h"
#include "app/run/recipes.h"
#include "core/base/error.h"
#include "core/base/log.h"
#include "core/base/ownership.h"
#include "reporting/history/history.h"
#include "reporting/report/folder.h"
#include "steps/release/export.h"
#include "steps/release/own_files.h"
#include "steps/release/publish.h"

namespace ww::run {
namespace {

std::vector<const recipe::Step*> exported_steps(const std::vector<recipe::Recipe>& recipes) {
  std::vector<const recipe::Step*> steps;
  for (const recipe::Recipe& recipe : recipes) {
    for (const recipe::Variant& variant : recipe.variants) {
      for (const recipe::Step& step : variant.steps) {
        if (step.exported) steps.push_back(&step);
      }
    }
  }
  return steps;
}

// What a run says that it wrote below `folder`.
store::Tree reported_files(const report::Run& run, const fs::path& folder) {
  const fs::path here = fs::current_path();
  const std::string prefix = (here / folder / "").lexically_normal();
  store::Tree files;
  for (const engine::FileDelivered& file : run.files) {
    const std::string path = (here / file.path).lexically_normal();
    if (path.starts_with(prefix))
      files.add(path.substr(prefix.size()),
                store::TreeEntry::file({.digest = file.digest, .size = file.size}));
  }
  return files;
}

std::vector<store::Tree> ever_reported(const Request& request, const fs::path& folder) {
  std::vector<store::Tree> records;
  const auto add = [&](const report::Run& run) {
    store::Tree files = reported_files(run, folder);
    if (!contains(records, files)) records.push_back(std::move(files));
  };
  try {
    add(report::last_report(request.report_dir).value_or(report::Run()));
    for (const history::RunEntry& entry : history::History::list(request.state_dir)) add(entry.load());
  } catch (const Error& error) {
    if (error.fault() == Fault::cancelled) throw;
    log_debug(error.message());
  }
  return records;
}

// For the entries of a folder that does not ignore itself yet, such as one from an earlier release.
Proof is_output(const Request& request, const std::vector<recipe::Recipe>& recipes) {
  return [&request, steps = exported_steps(recipes)](const fs::path& path) {
    if (report::is_report(path) || release::is_delivered_file(path)) return true;
    if (!contains(steps, path.filename().native(), &recipe::Step::name) || !fs::is_directory(path))
      return false;
    const report::Run last = report::last_report(request.report_dir).value_or(report::Run());
    std::vector<store::Tree> records{reported_files(last, path)};
    for (const store::Tree& ledger : release::read_ledgers(path.parent_path()))
      records.push_back(ledger.subtree(path.filename()));
    release::FolderView view(path);
    return view.is_all_in(view.own_part(records), "");
  };
}

}  // namespace

void check_output_folders(const Request& request, const std::vector<recipe::Recipe>& recipes) {
  require_room_for_folder(request.out_dir, "--out");
  for (const recipe::Step* step : exported_steps(recipes)) {
    if (step->options.when.is_always()) require_room_for_folder(request.out_dir / step->name, "--out");
  }
  report::check_report_folder(request.report_dir, names_of(recipes));
  history::History::check_folder(request.state_dir);
  for (const recipe::Recipe& recipe : recipes) {
    if (recipe.publish && recipe.publish->dir && recipe.publish->options.when.holds({}))
      release::check_publish_folder(*recipe.publish->dir, recipe.name);
  }
}

bool has_reports_to_replace(const Request& request, const std::vector<recipe::Recipe>& recipes) try {
  report::check_report_folder(request.report_dir, names_of(recipes));
  return report::last_report(request.report_dir) && ::access(request.report_dir.c_str(), W_OK) == 0;
} catch (const std::exception&) {
  return false;
}

void hide_output_folders_from_git(const Request& request, const std::vector<recipe::Recipe>& recipes) {
  const Proof proof = is_output(request, recipes);
  // The report folder comes first, since it often lies in the output folder, and then counts as ours there.
  ignore_in_git(request.report_dir, proof);
  if (fs::exists(request.out_dir)) ignore_in_git(request.out_dir, proof);
}

source::OwnFiles own_files(const Request& request, const std::vector<recipe::Recipe>& recipes) {
  // The run's own log, if the shell sends it to a file in the source.
  source::OwnFiles own{.files = {"/proc/self/fd/1", "/proc/self/fd/2"}};
  const Proof proof = is_output(request, recipes);
  const auto add = [&](const fs::path& folder, std::vector<std::string> patterns) -> source::OutputFolder& {
    return own.folders.emplace_back(source::OutputFolder{.path = fs::absolute(folder),
                                                         .is_dedicated = is_dedicated(folder, proof),
                                                         .patterns = std::move(patterns)});
  };
  const std::vector<std::string> delivered{"/*.whl", "/*.debug.tgz", "/.debug/"};
  source::OutputFolder& out = add(request.out_dir, delivered);
  for (const std::string& name :
       out.is_dedicated || !fs::is_directory(out.path) ? std::vector<std::string>{} : list_folder(out.path)) {
    if (name.ends_with(".tar.gz") && release::is_delivered_file(out.path / name)) out.files.insert(name);
  }
  for (const store::Tree& ledger :
       out.is_dedicated ? std::vector<store::Tree>{} : release::read_ledgers(out.path)) {
    for (const auto& [path, entry] : ledger.entries()) {
      if (!entry.is_folder()) out.files.insert(path);
    }
  }
  add(request.report_dir, report::report_patterns());
  if (request.replay) {
    // The replayed run left its own folders out too.
    const report::Run& past = request.replay->past;
    add(past.report_dir, report::report_patterns());
    const std::vector<std::string> given = past.option_values("--out");
    add(given.empty() ? "wheelhouse" : given.back(), delivered);
  }
  add(request.cache_dir, {"/v1"});
  add(request.state_dir,
      {"/history.sqlite", "/history.sqlite-journal", "/groups/*.ticket", "/groups/*.lock"});
  if (request.sign_key) own.files.push_back(fs::absolute(request.sign_key_file));
  for (std::size_t index = 0; request.rebuild && index < request.rebuild->places.size(); ++index) {
    // The statement's run left its own files out too.
    const fs::path& place = request.rebuild->places[index];
    const std::vector<std::string>& left_out = request.rebuild->build.local_inputs[index].left_out;
    own.folders.push_back({.path = place, .patterns = left_out});
    for (const std::string& path : left_out) own.files.emplace_back(place.native() + path);
  }
  if (request.rebuild) {
    own.files.insert(own.files.end(),
                     {fs::absolute(request.rebuild->original), fs::absolute(request.rebuild->statement)});
  }
  if (request.locks.path) own.files.push_back(fs::absolute(*request.locks.path));
  for (const recipe::Recipe& recipe : recipes) {
    // An edit of the recipe reaches the keys of the steps that it concerns; it is no edit of the source.
    own.files.insert(own.files.end(),
                     {fs::absolute(recipe.path), fs::absolute(recipe::lock_path_for(recipe.path))});
    if (recipe.publish && recipe.publish->dir) add(*recipe.publish->dir, release::published_patterns());
  }
  return own;
}

release::Destination destination_for(const Request& request) {
  return release::Destination(request.out_dir,
                              [&request](const fs::path& folder) { return ever_reported(request, folder); });
}

}  // namespace ww::run
