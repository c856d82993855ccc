#include "plan/source_plan.h"

#include <fmt/core.h>

#include "base/text.h"
#include "fetch/provenance.h"
#include "http/url.h"
#include "recipe/recipe.h"
#include "source/history.h"
#include "steps/download.h"
#include "steps/git.h"
#include "steps/patch.h"
#include "steps/trees.h"

namespace ww::plan {
namespace {

using Operation = std::shared_ptr<const engine::Operation>;

constexpr std::string_view url_mark = "url ";

// Without a subject, the title is the verb and the label: "unpack libyaml source".
engine::StepInfo info_for(const Builder& builder, const std::string& verb, const std::string& label,
                          const std::string& subject = {}) {
  std::string name = fmt::format("{}-{}", verb, label);
  for (char& c : name) {
    if (c == ' ' || c == '/') c = '-';
  }
  return builder.info("", name, fmt::format("{} {}", verb, subject.empty() ? label : subject));
}

StepId add_unpacking(Builder& builder, const std::string& label, Operation operation, StepId archive) {
  return builder.add({.info = info_for(builder, "unpack", label),
                      .operation = std::move(operation),
                      .inputs = {{steps::archive_input, archive}}});
}

// The URLs for which the lock pinned `digest`, or any digest if none is given.
std::set<std::string> pinned_urls(const recipe::LockEntry* entry, const std::optional<Digest>& digest) {
  std::set<std::string> urls;
  if (entry == nullptr || entry->files.size() != 1) return urls;
  if (digest && entry->files.front().sha256 != *digest) return urls;
  for (const std::string& line : entry->asked) {
    if (line.starts_with(url_mark)) urls.insert(line.substr(url_mark.size()));
  }
  return urls;
}

// Its tree holds the file as it was downloaded.
PlannedSource plan_download(Builder& builder, const std::string& label, const recipe::Download& download) {
  fetch::Wanted wanted{
      .file = download.file_name, .urls = download.urls, .digest = download.sha256, .confirm_new_urls = true};
  const std::set<std::string> earlier = pinned_urls(builder.previous(label), download.sha256);
  // A digest in the recipe needs no download to be pinned, unless the lock knows it under other URLs.
  const auto preset = [&]() -> std::optional<recipe::LockEntry> {
    if (!download.sha256 || (!earlier.empty() && !fetch::mean_the_same_file(download.urls, earlier)))
      return std::nullopt;
    return steps::download_entry(download.file_name, *download.sha256);
  };
  const auto query = [&] {
    fetch::Wanted anew = wanted;
    anew.earlier_urls.assign(earlier.begin(), earlier.end());
    return engine::Step{.info = info_for(builder, "pin", label, download.file_name),
                        .operation = steps::pin_download_operation(builder.services(), anew)};
  };
  const auto pinned = builder.pin<recipe::PinnedArchive>(
      {.name = label, .asked = download_question(download), .make_query = query, .preset = preset});
  if (!pinned.answer) return {.tree = pinned.query, .resolved = false};
  wanted.digest = download.sha256.value_or(pinned.answer->file.sha256);
  return {.tree = builder.add({.info = info_for(builder, "fetch", label, download.file_name),
                               .operation = steps::download_operation(builder.services(), wanted)}),
          .archive = recipe::PinnedFile{.file = download.file_name, .sha256 = *wanted.digest},
          .url = http::redact(download.urls.front())};
}

PlannedSource plan_git(Builder& builder, const std::string& label, const recipe::GitSource& source) {
  const steps::Services& services = builder.services();
  const std::vector<std::string> asked = steps::git_question(source);
  const auto query = [&] {
    return engine::Step{.info = info_for(builder, "resolve", label),
                        .operation = steps::resolve_git_operation(services, source)};
  };
  const auto pinned = builder.pin<recipe::PinnedCommit>({.name = label, .asked = asked, .make_query = query});
  if (!pinned.answer) return {.tree = pinned.query, .resolved = false};
  const StepId snapshot =
      builder.add({.info = info_for(builder, "fetch", label),
                   .operation = steps::fetch_commit_operation(services, source, *pinned.answer)});
  return {.tree = add_unpacking(builder, label, steps::unpack_commit_operation(services, *pinned.answer),
                                snapshot),
          .commit = pinned.answer,
          .url = contains(asked.front(), ":") ? http::redact(source.urls.front()) : ""};
}

PlannedSource plan_origin(Builder& builder, const std::string& label, const recipe::Source& source,
                          const SourceHooks& hooks) {
  if (const auto* git = std::get_if<recipe::GitSource>(&source.origin)) return plan_git(builder, label, *git);
  if (const auto* download = std::get_if<recipe::Download>(&source.origin)) {
    PlannedSource planned = plan_download(builder, label, *download);
    if (planned.resolved) planned.tree = plan_unpack(builder, label, planned.tree);
    return planned;
  }
  return std::holds_alternative<recipe::PypiSource>(source.origin) ? hooks.pypi() : hooks.path();
}

}  // namespace

std::vector<std::string> download_question(const recipe::Download& download) {
  std::vector<std::string> asked{"file " + download.file_name};
  for (const std::string& url : download.urls)
    asked.push_back(std::string(url_mark) + fetch::url_identity(url));
  if (download.sha256) asked.push_back("sha256 " + download.sha256->hex());
  return asked;
}

PlannedSource plan_source(Builder& builder, const std::string& label, const recipe::Source& source,
                          const SourceHooks& hooks) {
  PlannedSource planned = plan_origin(builder, label, source, hooks);
  planned.subdir = source.subdir;
  if (planned.resolved && !source.exclude.empty()) {
    planned.tree = builder.add({.info = info_for(builder, "filter", label),
                                .operation = steps::exclude_operation(source.exclude),
                                .inputs = {{"source", planned.tree}}});
  }
  if (planned.resolved && !source.patches.empty()) {
    planned.tree = builder.add({.info = info_for(builder, "patch", label),
                                .operation = steps::patch_operation(source.patches),
                                .inputs = {{steps::unpatched_input, planned.tree}}});
  }
  return planned;
}

StepId plan_git_history(Builder& builder, const std::string& label, const recipe::GitSource& source,
                        const PlannedSource& planned) {
  const steps::Services& services = builder.services();
  const recipe::PinnedCommit& commit = *planned.commit;
  const std::string name = label + " history";
  std::vector<std::string> asked = steps::git_question(source);
  asked.push_back(fmt::format("history of {}, described as {}", commit.id, commit.describe));
  const auto query = [&] {
    return engine::Step{.info = info_for(builder, "pin", name),
                        .operation = steps::pin_history_operation(services, source, commit)};
  };
  const auto pinned = builder.pin<recipe::PinnedHistory>(
      {.name = name, .asked = asked, .make_query = query, .is_optional = true});
  if (!pinned.answer) return pinned.query;
  const StepId history =
      builder.add({.info = info_for(builder, "fetch", name),
                   .operation = steps::fetch_history_operation(services, source, commit, *pinned.answer)});
  return builder.add({.info = info_for(builder, "add", name),
                      .operation = steps::add_history_operation(services),
                      .inputs = {{source::files_input, planned.tree}, {steps::archive_input, history}}});
}

StepId plan_unpack(Builder& builder, const std::string& label, StepId archive) {
  return add_unpacking(builder, label, steps::unpack_operation(builder.services()), archive);
}

StepId plan_files(Builder& builder, const std::string& label,
                  const std::vector<recipe::Download>& downloads) {
  engine::Step gather{.info = info_for(builder, "gather", label),
                      .operation = steps::gather_files_operation()};
  for (const recipe::Download& download : downloads) {
    gather.inputs[download.file_name] =
        plan_download(builder, fmt::format("{} {}", label, download.file_name), download).tree;
  }
  return builder.add(std::move(gather));
}

}  // namespace ww::plan
