#include "steps/rust/unlocked.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "exec/planner/pinned_files.h"
#include "exec/planner/trees.h"
#include "formats/packaging/toml.h"
#include "steps/rust/cargo.h"

namespace ww::rust {
namespace {

using packaging::Toml;

bool is_manifest(const fs::path& path) {
  return path.filename() == "Cargo.toml";
}

bool has_key(const Toml& node, std::initializer_list<std::string_view> keys) {
  return contains(keys, node.key);
}

class ManifestSurvey {
 public:
  void read(const Toml& manifest, const fs::path& folder) {
    folder_ = folder;
    visit(manifest, false);
  }

  std::optional<Digest> result() {
    return uses_registry_ && !leads_elsewhere_ ? std::optional(choice_.finish()) : std::nullopt;
  }

 private:
  void visit(const Toml& node, bool bears_on_choice) {
    if (node.key == "metadata" && !bears_on_choice) return;
    const bool lists_crates = node.key.ends_with("dependencies");
    bears_on_choice |= lists_crates || has_key(node, {"features", "patch", "replace", "resolver"});
    if (bears_on_choice) choice_.update(fmt::format("{}={}/{}\n", node.key, node.text, node.children.size()));
    const bool names_source = bears_on_choice && has_key(node, {"git", "registry", "registry-index"});
    const bool names_folder = has_key(node, {"path", "workspace", "members"});
    leads_elsewhere_ |= names_source && node.kind == Toml::Kind::scalar;
    for (const std::string& path : names_folder ? node.texts() : std::vector<std::string>{})
      leads_elsewhere_ |=
          path.starts_with('/') || (folder_ / path).lexically_normal().native().starts_with("..");
    for (const Toml& child : node.children) {
      uses_registry_ |= lists_crates && !child["path"] && !child["workspace"];
      visit(child, bears_on_choice);
    }
  }

  fs::path folder_;
  Hasher choice_;
  bool uses_registry_ = false;
  bool leads_elsewhere_ = false;
};

// Writes only the manifests, and the file names by which cargo finds targets. Returns the outermost packages.
std::vector<fs::path> write_skeleton(const store::Tree& source, const store::Store& store,
                                     const fs::path& top) {
  std::vector<fs::path> packages;
  for (const auto& [path, entry] : source.entries()) {
    if (!entry.is_file() || !(is_manifest(path) || path.ends_with(".rs"))) continue;
    const fs::path folder = make_folders((top / path).parent_path());
    write_file(top / path, is_manifest(path) ? store.read_blob(entry.blob.digest) : "");
    if (is_manifest(path)) packages.push_back(folder);
  }
  std::erase_if(packages, [&](fs::path folder) {
    while (folder != top) {
      folder = folder.parent_path();
      if (fs::exists(folder / "Cargo.toml")) return true;
    }
    return false;
  });
  return packages;
}

engine::Result resolve_crates(const planner::Services& services, const engine::StepContext& context) {
  planner::refuse_if_offline(services, "the source has no Cargo.lock, the lock does not pin its crates");
  const TempFolder work = context.store.temp_folder();
  const fs::path home = make_cargo_home(work / "home");
  // Without this workspace, cargo would look for one in the folders above.
  write_file(work / "Cargo.toml", "[workspace]\nexclude = ['source']\n");
  lock::Entry entry;
  for (const fs::path& package : write_skeleton(context.input("source"), context.store, work / "source")) {
    if (!run_cargo(context, "generate-lockfile", package, home)) {
      throw Error(Fault::unreachable,
                  fmt::format("cargo could not choose the crates for {}",
                              (package / "Cargo.toml").lexically_relative(work / "source").native()),
                  "check that file, the network and cargo's registry settings, or commit a Cargo.lock");
    }
    const CargoLock chosen = parse_cargo_lock(read_file(package / "Cargo.lock"), "Cargo.lock");
    for (const lock::PinnedFile& crate : chosen.crates) {
      if (!contains(entry.files, crate)) entry.files.push_back(crate);
    }
  }
  return planner::answer(context.store, entry);
}

}  // namespace

std::optional<Digest> unlocked_requirements(const store::Tree& source, const store::Store& store) {
  const auto is_lock = [](const auto& each) { return fs::path(each.first).filename() == "Cargo.lock"; };
  if (vendors_its_crates(source, store) || std::ranges::any_of(source.entries(), is_lock))
    return std::nullopt;
  ManifestSurvey survey;
  for (const auto& [path, entry] : source.entries()) {
    if (!entry.is_file() || !is_manifest(path)) continue;
    try {
      survey.read(packaging::parse_toml(store.read_blob(entry.blob.digest), path),
                  fs::path(path).parent_path());
    } catch (const Error&) {
      // The file may be a template. If it is not, the build's own cargo says what is wrong.
      return std::nullopt;
    }
  }
  return survey.result();
}

engine::OperationPtr resolve_crates_operation(const planner::Services& services) {
  return engine::make_operation("resolve crates", {}, std::bind_front(resolve_crates, std::cref(services)),
                                engine::asks_world);
}

}  // namespace ww::rust
