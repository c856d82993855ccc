#include "steps/release/publish.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "core/base/error.h"
#include "core/base/ownership.h"
#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "steps/release/collection_index.h"
#include "steps/release/own_files.h"

namespace ww::release {
namespace {

struct SetName {
  std::string date;
  std::uint64_t serial = 1;

  static std::optional<SetName> parse(const std::string& name) {
    if (!matches_glob("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*", name)) return std::nullopt;
    const SetName parsed{name.substr(0, 10),
                         name.size() > 11 ? parse_unsigned(name.substr(11)).value_or(1) : 1};
    return parsed.text() == name ? std::optional(parsed) : std::nullopt;
  }
  std::string text() const { return serial == 1 ? date : fmt::format("{}.{}", date, serial); }
  std::strong_ordering operator<=>(const SetName&) const = default;
};

void move(const fs::path& from, const fs::path& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) throw_errno("write", to.native());
}

// The publishing folder, locked against other runs for as long as this lives.
class PublishFolder {
 public:
  PublishFolder(const PublishSpec& spec, const engine::StepContext& context)
      : spec_(spec),
        context_(context),
        lock_(FileLock::acquire(make_folders(spec.dir) / ".wheelworks.lock", FileLock::Mode::exclusive,
                                context.cancel)),
        latest_(spec.dir / "latest"),
        scratch_(spec.dir / ".wheelworks-draft") {
    check_publish_folder(spec.dir, spec.provenance.recipe);
    remove_tree(scratch_);
  }

  bool latest_is(const store::Tree& set) const {
    return std::ranges::all_of(set.entries(), [&](const auto& item) {
      const fs::path path = latest_ / item.first;
      return !item.second.is_file() ||
             (fs::is_regular_file(path) && digest_of_file(path) == item.second.blob.digest);
    });
  }

  // The recipe's sets: `latest`, and then the others from the newest on.
  std::vector<fs::path> sets() const {
    std::vector<fs::path> all;
    for (const SetName& name : set_names()) {
      const fs::path set = spec_.dir / name.text();
      if (!fs::is_symlink(set) && is_set_of(set, spec_.provenance.recipe)) all.insert(all.begin(), set);
    }
    std::error_code absent;
    std::ranges::stable_partition(all,
                                  [&](const fs::path& set) { return fs::equivalent(set, latest_, absent); });
    return all;
  }

  fs::path add(const store::Tree& set) const {
    SetName name{spec_.provenance.date};
    for (const SetName& other : set_names()) {
      if (other.date == name.date) name.serial = other.serial + 1;
    }
    try {
      write_draft(set);
      context_.cancel.check();
    } catch (const Error&) {
      remove_tree(scratch_);
      throw;
    }
    move(scratch_, spec_.dir / name.text());
    sync_folder(spec_.dir);
    if (::symlink(name.text().c_str(), scratch_.c_str()) != 0) throw_errno("write", latest_.native());
    move(scratch_, latest_);
    sync_folder(spec_.dir);
    return spec_.dir / name.text();
  }

  // `latest` stays whatever its date, and so does every folder that this recipe did not publish.
  void prune(unsigned keep) const {
    std::vector<SetName> older = set_names();
    const fs::path latest = fs::read_symlink(latest_);
    std::erase_if(older, [&](const SetName& it) {
      const fs::path set = spec_.dir / it.text();
      return it.text() == latest || fs::is_symlink(set) || !is_set_of(set, spec_.provenance.recipe);
    });
    for (std::size_t i = 0; i < older.size() && older.size() - i >= keep; ++i) remove_set(older[i].text());
  }

 private:
  // What someone has added to it or changed in it stays.
  void remove_set(const std::string& name) const {
    const fs::path set = spec_.dir / name;
    FolderView view(set);
    const store::Tree own = view.own_part({files_of_set(set)});
    if (view.is_all_in(own, "")) {
      // Moved first, so that a kill cannot leave half a set under its name.
      move(set, scratch_);
      remove_tree(scratch_);
      context_.log(fmt::format("removed the set {}\n", name));
      return;
    }
    // The proof goes last.
    remove_own(set, own, [](const std::string& path) { return path == provenance_file; });
    fs::remove(set / provenance_file);
    context_.tell(
        fmt::format("the set {} has expired; what wheelworks did not write is still there", set.native()));
  }

  // Oldest first.
  std::vector<SetName> set_names() const {
    std::vector<SetName> names;
    for (const std::string& entry : list_folder(spec_.dir)) {
      if (const std::optional<SetName> name = SetName::parse(entry)) names.push_back(*name);
    }
    std::sort(names.begin(), names.end());
    return names;
  }

  // Links the file of an earlier set into the draft, so that it is stored once.
  bool take_from(const std::vector<fs::path>& sets, const std::string& name,
                 const store::TreeEntry& entry) const {
    for (const fs::path& set : sets) {
      if (!contains(name, ".whl") || !FolderView(set).has_content(name, entry)) continue;
      std::error_code has_no_links;
      fs::create_hard_link(set / name, scratch_ / name, has_no_links);
      if (has_no_links) {
        fs::copy_file(set / name, scratch_ / name);
        File::for_reading(scratch_ / name).sync();
      }
      return true;
    }
    return false;
  }

  void write_draft(const store::Tree& set) const {
    std::vector<fs::path> folders{make_folders(scratch_)};
    const std::vector<fs::path> earlier = spec_.is_collection ? sets() : std::vector<fs::path>{};
    for (const auto& [path, entry] : set.entries()) {
      if (entry.is_folder()) {
        folders.push_back(make_folders(scratch_ / path));
        continue;
      }
      if (take_from(earlier, path, entry)) continue;
      File file = File::for_writing(scratch_ / path);
      copy_blob(context_.store, entry.blob.digest, file);
      file.sync();
      file.close();
    }
    for (const fs::path& folder : folders) sync_folder(folder);
  }

  const PublishSpec& spec_;
  const engine::StepContext& context_;
  FileLock lock_;
  fs::path latest_;
  fs::path scratch_;
};

engine::Result publish(const PublishSpec& spec, const engine::StepContext& context) {
  Provenance provenance = spec.provenance;
  provenance.lock.entries.merge(spec.downloads->used().entries);
  if (std::string commit = spec.local_commit(); !commit.empty()) provenance.commit = std::move(commit);
  std::erase_if(provenance.quarantined,
                [&](const auto& each) { return context.watched.at(each.first) != engine::Status::ignored; });
  SetFiles wheels;
  const store::Tree input = context.input(wheels_to_publish);
  for (const auto& [path, entry] : input.entries()) {
    if (entry.is_file() && (path.ends_with(".whl") || path.ends_with(".tar.gz")) && !contains(path, "/"))
      wheels[path] = {.blob = entry.blob, .as_built = entry.blob.digest};
  }
  if (wheels.empty()) throw Error(Fault::step, "there are no wheels to publish");

  const PublishFolder published(spec, context);
  if (!spec.is_collection && fs::exists(spec.dir / published_names_file))
    throw Error(Fault::input,
                spec.dir.native() + " is a collection's, whose file names must keep their bytes",
                "choose another `publish.dir`");
  const std::vector<fs::path> sets = spec.is_collection ? published.sets() : std::vector<fs::path>{};
  if (spec.is_collection) wheels = name_for_publishing(wheels, spec.dir, sets, context);
  for (auto& [name, file] : wheels) {
    if (const auto text =
            spec.attest({name, file.blob.digest, file.as_built, spec.dir / "latest" / statement_path(name)}))
      file.statement = context.store.put_bytes(*text);
  }
  // The set as it is with those of `sets` behind it, from `first` on, that `keep` lets stay.
  const auto set_before = [&](std::size_t first) {
    std::vector<fs::path> kept;
    for (std::size_t index = first; index < sets.size() && kept.size() + 1 < spec.keep.value_or(UINT_MAX);
         ++index)
      kept.push_back(sets[index]);
    return make_set(context.store, with_older_versions(wheels, kept), provenance);
  };
  const bool changed = !published.latest_is(set_before(1));
  if (changed) context.tell("published " + published.add(set_before(0)).native());
  if (spec.keep) published.prune(*spec.keep);
  return context.result_of({}, changed);
}

std::vector<std::string> gaps_in(const std::vector<Required>& required, const engine::Statuses& statuses) {
  using engine::Status;
  std::vector<std::string> gaps;
  for (const Required& each : required) {
    const Status status = statuses.at(each.step);
    if (status == Status::ok || (status == Status::ignored && each.is_quarantined)) continue;
    const std::string& name = statuses.at(each.blamed) == Status::ok ? each.step : each.blamed;
    gaps.push_back(name + (statuses.at(name) == Status::skipped ? " did not run" : " failed"));
  }
  return gaps;
}

}  // namespace

void check_publish_folder(const fs::path& folder, const std::string& recipe) try {
  require_room_for_folder(folder, "`publish.dir`");
  const auto is_our_link = [&](const fs::path& link) {
    if (!fs::is_symlink(link)) return false;
    return fs::exists(link) ? is_set_of(link, recipe) : SetName::parse(fs::read_symlink(link)).has_value();
  };
  with_context(fmt::format("`latest` is not a link to a set of {}", recipe),
               [&] { require_own(folder / "latest", is_our_link, "`publish.dir`, one for each recipe"); });
} catch (const Error& error) {
  // Scripts know this refusal by its exit code, 3.
  throw Error(Fault::surroundings, error.message(), error.hint());
}

std::vector<std::string> published_patterns() {
  const std::string date = "/[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]";
  return {"/latest", "/.wheelworks.lock", '/' + published_names_file, date, date + ".[0-9]*"};
}

engine::OperationPtr publishable_operation(std::vector<Required> required,
                                           std::set<std::string> withheld_by) {
  return engine::make_operation(
      "publishable", {},
      [required = std::move(required),
       withheld_by = std::move(withheld_by)](const engine::StepContext& context) {
        const std::string start = "nothing is published, because ";
        if (!withheld_by.empty()) {
          context.tell(start + list_some({withheld_by.begin(), withheld_by.end()}));
          return engine::Result{.skipped = true};
        }
        if (const std::vector<std::string> gaps = gaps_in(required, context.watched); !gaps.empty()) {
          throw Error(Fault::step, start + list_some(gaps),
                      "mend it, put a test that is known to fail under `quarantine`, leave a Python out with "
                      "`when`, or give --no-publish");
        }
        return context.result_of(planner::merge_inputs(context, planner::Clash::is_error), false);
      });
}

engine::OperationPtr publish_operation(const PublishSpec& spec) {
  return engine::make_operation("publish", {{"recipe", spec.provenance.recipe}},
                                std::bind_front(publish, spec), engine::writes_host);
}

}  // namespace ww::release
