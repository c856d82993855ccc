#include "steps/release/export.h"

#include <cstdio>
#include <set>

#include "core/base/error.h"
#include "core/base/ownership.h"
#include "core/base/stop_scope.h"
#include "exec/planner/trees.h"
#include "steps/release/own_files.h"

namespace ww::release {
namespace {

constexpr const char* ledgers = ".wheelworks-exports";

// A damaged one proves nothing.
std::optional<store::Tree> read_ledger(const fs::path& path) try {
  const std::optional<std::string> text = read_file_if_present(path);
  return text ? std::optional(store::Tree::parse(*text)) : std::nullopt;
} catch (const Error& error) {
  if (error.fault() != Fault::step) throw;
  return std::nullopt;
}

class Export {
 public:
  Export(const Destination& destination, const fs::path& subfolder, const store::Store& store)
      : destination_(destination),
        subfolder_((subfolder / "").parent_path()),
        store_(store),
        folder_(destination.folder() / subfolder),
        ledger_(destination.folder() / ledgers / (Digest::of(subfolder_).short_hex() + ".1")),
        next_ledger_(ledger_.native() + ".next"),
        drafts_(folder_ / ".wheelworks-draft.tmp"),
        view_(folder_) {}

  void replace_with(const store::Tree& wanted) {
    require_room_for_folder(folder_, "--out");
    ignore_in_git(destination_.folder());
    ignore_in_git(ledger_.parent_path());
    const FolderTurn turn(ledger_.parent_path());
    remove_tree(make_folders(folder_) / drafts_.filename());
    const store::Tree own = view_.own_part(records());
    const store::Tree own_afterwards = compare(wanted, own);
    if (missing_.empty() && own == own_afterwards) {
      write_ledger(ledger_, own);
      fs::remove(next_ledger_);
      return;
    }
    write_drafts();
    // Whenever a kill comes, one of the two lists each of our files.
    write_ledger(ledger_, own);
    write_ledger(next_ledger_, own_afterwards);
    // The old goes before the new comes, so that the folder is at worst a part of one export.
    remove_own(folder_, own, [&](const std::string& path) { return in_place_.contains(path); });
    place_drafts();
    fs::rename(next_ledger_, ledger_);
  }

 private:
  std::vector<store::Tree> records() const {
    std::vector<store::Tree> found;
    for (const fs::path& path : {next_ledger_, ledger_}) {
      if (const std::optional<store::Tree> tree = read_ledger(path))
        found.push_back(tree->subtree(subfolder_));
    }
    if (!found.empty() || fs::is_empty(folder_)) return found;
    // Releases without ledgers left a note in the cache, and named the files in their reports.
    found = destination_.reported_in(folder_);
    const fs::path note =
        store_.layout().areas() / "exports" / Digest::of(fs::absolute(folder_).native()).hex();
    if (std::optional<store::Tree> tree = read_ledger(note)) found.push_back(std::move(*tree));
    return found;
  }

  // Sorts `wanted` into what is in place and what is missing. Returns what will be ours: a file of the user's
  // that has the right content already stays the user's.
  store::Tree compare(const store::Tree& wanted, const store::Tree& own) {
    store::Tree ours;
    for (auto [path, entry] : wanted.entries()) {
      entry.generation = 0;
      const std::string parent = fs::path(path).parent_path();
      const bool is_reached = parent.empty() || in_place_.contains(parent);
      if (is_reached && view_.has(path, entry)) {
        in_place_.insert(path);
        if (own.find(path) == nullptr) continue;
      } else {
        const auto is_own = [&, &name = path](const fs::path&) { return view_.is_all_in(own, name); };
        if (is_reached) require_own(folder_ / path, is_own, "--out");
        missing_.emplace_back(path, entry);
      }
      ours.add(path, entry);
    }
    return ours;
  }

  fs::path draft(std::size_t index) const { return drafts_ / std::to_string(index); }

  void write_drafts() const try {
    make_folders(drafts_);
    for (std::size_t i = 0; i < missing_.size(); ++i) {
      StopScope::check();
      const store::TreeEntry& entry = missing_[i].second;
      if (entry.is_folder()) make_folders(draft(i));
      if (entry.is_symlink()) fs::create_symlink(entry.target, draft(i));
      if (!entry.is_file()) continue;
      File file = File::for_writing(draft(i), entry.kind == store::TreeEntry::Kind::executable ? 0777 : 0666);
      copy_blob(store_, entry.blob.digest, file);
      file.sync();
      file.close();
    }
  } catch (const std::exception&) {
    remove_tree(drafts_);
    throw;
  }

  void place_drafts() const {
    std::set<fs::path> changed;
    for (std::size_t i = 0; i < missing_.size(); ++i) {
      const fs::path path = folder_ / missing_[i].first;
      if (std::rename(draft(i).c_str(), path.c_str()) != 0) throw_errno("write", path.native());
      changed.insert(path.parent_path());
    }
    fs::remove(drafts_);
    for (const fs::path& folder : changed) sync_folder(folder);
  }

  void write_ledger(const fs::path& path, const store::Tree& files) const {
    store::Tree whole;
    whole.graft(subfolder_, files);
    const std::string text = whole.serialize();
    if (read_file_if_present(path) != text) write_file_atomically(path, text);
  }

  const Destination& destination_;
  std::string subfolder_;
  const store::Store& store_;
  fs::path folder_;
  fs::path ledger_;
  fs::path next_ledger_;
  fs::path drafts_;  // inside the folder, which may be a disk of its own
  FolderView view_;
  std::set<std::string> in_place_;
  std::vector<std::pair<std::string, store::TreeEntry>> missing_;
};

}  // namespace

engine::OperationPtr export_operation(const Destination& destination, const fs::path& subfolder) {
  return engine::make_operation(
      "export", {},
      [&destination, subfolder](const engine::StepContext& context) {
        const store::Tree tree = planner::merge_inputs(context, planner::Clash::is_error);
        Export(destination, subfolder, context.store).replace_with(tree);
        for (const auto& [path, entry] : tree.entries()) {
          if (entry.is_file()) announce(context, destination.folder() / subfolder / path, entry.blob, true);
        }
        return context.result_of(tree, false);
      },
      engine::writes_host);
}

std::vector<store::Tree> read_ledgers(const fs::path& out_dir) {
  std::vector<store::Tree> trees;
  std::error_code absent;
  if (!fs::is_directory(out_dir / ledgers, absent)) return trees;
  for (const std::string& name : list_folder(out_dir / ledgers)) {
    if (std::optional<store::Tree> tree = read_ledger(out_dir / ledgers / name))
      trees.push_back(std::move(*tree));
  }
  return trees;
}

}  // namespace ww::release
