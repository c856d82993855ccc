#include "formats/wheel/bundle.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/base/stop_scope.h"
#include "core/base/text.h"
#include "formats/elf/tables.h"
#include "formats/wheel/finder.h"
#include "formats/wheel/links.h"
#include "formats/wheel/package_notes.h"
#include "formats/wheel/sbom.h"

namespace ww::wheel {
namespace {

// A library may have come into the wheel before our repair saw it: by the project's own repair command, or
// because its build copied it. This gives what `binary` is a copy of, if anything. After a project's own
// repair, a name such as auditwheel gives counts even where the original is not to be found.
std::optional<BundledLibrary> original_of(const Binary& binary, const WheelFile& wheel, Finder& finder,
                                          const RepairOptions& options) {
  if (binary.elf.is_program || binary.is_extension()) return std::nullopt;
  static const RE2 hash(R"((-[0-9a-f]{8})+\.)");
  std::string name = base_name(binary.member);
  const bool is_renamed = RE2::Replace(&name, hash, ".") && !options.bundle;
  BundledLibrary library{.soname = name, .member = binary.member, .digest = binary.digest};
  for (const std::string& each : {name, binary.elf.soname}) {
    const std::optional<FoundLibrary> found = each.empty() ? std::nullopt : finder.find(each, {});
    if (!found) continue;
    // patchelf and strip change much of a file, but none of its code.
    const MappedFile original(found->file.host);
    const zip::Buffer copy = wheel.find(binary.member)->read();
    if (elf::Tables(original.bytes()).section_content(".text") !=
        elf::Tables(copy.view()).section_content(".text"))
      continue;
    library.source = found->file;
    library.digest = Digest::of(original.bytes());
    break;
  }
  // A library of the project's own may well lie both in its wheel and where it was built.
  const std::optional<LibraryOrigin> source = source_of(options.libraries, name);
  const bool is_known = library.origin().kind != LibraryOrigin::Kind::place ||
                        (source && source->kind != LibraryOrigin::Kind::project && name.starts_with("lib"));
  return is_known || is_renamed ? std::optional(library) : std::nullopt;
}

// Each missing library costs a search of every folder, and one is enough to fail the repair.
constexpr std::size_t most_missing = 10;

// "libfoo-1a2b3c4d.so.1": no other wheel can bring a different library under this name.
std::string unique_soname(const std::string& file_name, const Digest& digest) {
  const std::size_t dot = std::min(file_name.find('.'), file_name.size());
  return fmt::format("{}-{}{}", file_name.substr(0, dot), digest.hex().substr(0, 8), file_name.substr(dot));
}

bool is_ready_built(const PlannedBinary& binary) {
  return binary.bundled && binary.bundled->origin().kind == LibraryOrigin::Kind::ready_built;
}

class BundlePlanner {
 public:
  BundlePlanner(const WheelFile& wheel, const std::vector<Binary>& binaries, const Policy& policy,
                const Level& level, const RepairOptions& options)
      : wheel_(wheel),
        name_(wheel.name()),
        own_(binaries),
        links_(binaries),
        level_(level),
        options_(options),
        finder_(options.libraries, policy.architecture, policy.libc) {}

  Bundle run() {
    for (const Binary& binary : own_) {
      const bool is_built = !options_.sandbox_folders.empty();
      add({.before = binary,
           .member = binary.member,
           .bundled = is_built ? original_of(binary, wheel_, finder_, options_) : std::nullopt},
          SearchScope::of(binary.elf, {}, {}));
    }
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      StopScope::check();
      for (const std::string& needed : bundle_.binaries[i].before.elf.needed) connect(i, needed);
    }
    name_libraries();
    for (std::size_t i = 0; i < own_.size(); ++i) move_if_script(i);
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      check_reach(i);
      check_embedding(i);
      choose_search_path(i);
    }
    return std::move(bundle_);
  }

 private:
  // One for each of `bundle_.binaries`, of which the wheel's own come first.
  struct Node {
    SearchScope scope;
    std::map<std::string, std::size_t> uses;  // by the name that it needs
    bool needs_excluded = false;
  };

  std::size_t add(PlannedBinary binary, SearchScope scope) {
    if (binary.bundled) binary.before.origin = origin_of(binary.bundled->origin());
    if (binary.bundled && !binary.bundled->source.provenance && !binary.is_in_wheel)
      binary.before.origin = binary.bundled->source.path;
    if (is_ready_built(binary) && !options_.sandbox_folders.empty()) {
      binary.read(wheel_, [&](std::string_view bytes) {
        binary.redirected =
            redirect_paths(bytes, options_.sandbox_folders, options_.rules_for(binary.bundled->origin()));
      });
    }
    by_member_.emplace(binary.member, nodes_.size());
    bundle_.binaries.push_back(std::move(binary));
    nodes_.push_back({.scope = std::move(scope)});
    return nodes_.size() - 1;
  }

  void report(std::size_t index, std::string_view kind, Severity severity, std::string_view what,
              std::string hint) {
    const Binary& binary = bundle_.binaries[index].before;
    bundle_.findings.push_back({.kind = kind,
                                .severity = severity,
                                .file = binary.member,
                                .message = fmt::format("{} {}", binary.title(), what),
                                .hint = std::move(hint)});
  }

  InstallPath folder_of(std::size_t index) const {
    return InstallPath::of(bundle_.binaries[index].member).folder();
  }

  void connect(std::size_t index, const std::string& needed) {
    PlannedBinary& from = bundle_.binaries[index];
    const Binary* own = index < own_.size() ? links_.reachable(own_[index], needed) : nullptr;
    if (own == nullptr) {
      if (is_loader(needed)) return;
      if (is_excluded(needed, options_.exclude)) {
        nodes_[index].needs_excluded = true;
        return;
      }
      if (level_.libraries.contains(base_name(needed)) && !is_newer_than_promised(index, needed)) {
        if (needed != base_name(needed)) from.edit.rename_needed[needed] = base_name(needed);
        return;
      }
      // A second copy from outside would be loaded beside the wheel's own.
      own = links_.only_one_named(needed);
    }
    if (own != nullptr) {
      nodes_[index].uses[needed] = by_member_.at(own->member);
    } else if (is_libpython(needed)) {
      drop_libpython(index, needed);
    } else if (options_.bundle || !from.is_in_wheel || is_newer_than_promised(index, needed)) {
      bring_in(index, needed);
    }
  }

  // Every level promises these libraries, but in far older releases than ready-built ones, and no symbol
  // version shows what a file needs of them.
  bool is_newer_than_promised(std::size_t index, const std::string& needed) {
    static const std::set<std::string> unversioned{"libexpat.so.1", "libglib-2.0.so.0", "libgobject-2.0.so.0",
                                                   "libgthread-2.0.so.0"};
    if (!unversioned.contains(needed)) return false;
    const std::optional<FoundLibrary> found = finder_.find(needed, nodes_[index].scope);
    return found && found->file.provenance &&
           found->file.provenance->kind == LibraryOrigin::Kind::ready_built;
  }

  // The binary and all that it loads.
  std::vector<std::size_t> closure_of(std::size_t index) const {
    std::vector<std::size_t> closure{index};
    std::set<std::size_t> seen{index};
    for (std::size_t i = 0; i < closure.size(); ++i) {
      for (const auto& [needed, used] : nodes_[closure[i]].uses) {
        if (seen.insert(used).second) closure.push_back(used);
      }
    }
    return closure;
  }

  // The loader takes a library of a known name for loaded, and with it whatever that one loaded.
  Digest identity_of(std::size_t index) const {
    const std::vector<std::size_t> closure = closure_of(index);
    if (closure.size() == 1 && bundle_.binaries[index].redirected.empty())
      return bundle_.binaries[index].before.digest;
    Hasher identity;
    for (const std::size_t each : closure) {
      identity.update(bundle_.binaries[each].before.digest.hex());
      for (const elf::Constant& constant : bundle_.binaries[each].redirected) identity.update(constant.text);
    }
    return identity.finish();
  }

  void name_libraries() {
    for (std::size_t i = own_.size(); i < nodes_.size(); ++i) {
      PlannedBinary& binary = bundle_.binaries[i];
      binary.edit.soname = unique_soname(binary.bundled->source.path.filename(), identity_of(i));
      binary.member = binary.before.member = binary.bundled->member = member_for(*binary.edit.soname);
    }
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      for (const auto& [needed, used] : nodes_[i].uses) {
        const std::string name = base_name(bundle_.binaries[used].member);
        if (name != needed) bundle_.binaries[i].edit.rename_needed[needed] = name;
      }
    }
  }

  std::string member_for(const std::string& soname) const {
    return fmt::format("{}.libs/{}", name_.distribution, soname);
  }

  // The interpreter that imports an extension provides these symbols, and most have no such library.
  void drop_libpython(std::size_t index, const std::string& needed) {
    bundle_.binaries[index].edit.remove_needed.insert(needed);
    if (bundle_.binaries[index].before.elf.is_program) return;
    report(index, "libpython", Severity::warning,
           fmt::format("was linked to {}; that link was removed", needed),
           "link extensions without -lpython");
  }

  void bring_in(std::size_t index, const std::string& needed) {
    if (missing_count_ >= most_missing) return;
    const auto found = finder_.find(needed, nodes_[index].scope);
    if (!found) {
      ++missing_count_;
      const auto searched = transformed(finder_.folders(nodes_[index].scope),
                                        [](const fs::path& each) { return each.native(); });
      report(index, "missing-library", Severity::error,
             fmt::format("needs {}, which is not in {}", needed, list_some(searched)),
             "build it under `libraries` in a recipe, or name its folder with --library-path; exclude it if "
             "users install it themselves");
      return;
    }
    if (!by_source_.contains(found->file.path))
      by_source_[found->file.path] = add_library(index, needed, *found);
    nodes_[index].uses[needed] = by_source_.at(found->file.path);
  }

  std::size_t add_library(std::size_t parent, const std::string& needed, const FoundLibrary& found) {
    const MappedFile content(found.file.host);
    const Digest digest = Digest::of(content.bytes());
    // The library has this name until all that it needs is known: see name_libraries().
    const std::string member = member_for(unique_soname(found.file.path.filename(), digest));
    if (by_member_.contains(member)) return by_member_.at(member);

    Binary binary{.member = member, .elf = elf::summarize(content.bytes()), .digest = digest};
    SearchScope scope = SearchScope::of(binary.elf, found.folder, nodes_[parent].scope);
    return add({.before = std::move(binary),
                .member = member,
                .bundled = BundledLibrary{base_name(needed), member, found.file, digest},
                .is_in_wheel = false},
               std::move(scope));
  }

  // No fixed path leads from bin/ to site-packages, so the program moves there and a launcher takes its
  // place.
  void move_if_script(std::size_t index) {
    PlannedBinary& binary = bundle_.binaries[index];
    const auto in_site_packages = [&](const auto& use) {
      return folder_of(use.second).root == InstallPath::Root::site_packages;
    };
    if (scheme_of(binary.member) != "scripts" || !binary.before.elf.is_program ||
        std::ranges::none_of(nodes_[index].uses, in_site_packages)) {
      return;
    }
    const std::string inside_scripts =
        InstallPath::of(binary.member).path.substr(std::string_view("bin/").size());
    binary.member = fmt::format("{}.scripts/{}", name_.distribution, inside_scripts);
  }

  void check_reach(std::size_t index) {
    for (const auto& [needed, used] : nodes_[index].uses) {
      if (folder_of(used).root == folder_of(index).root) continue;
      report(index, "unreachable-library", Severity::error,
             fmt::format(
                 "needs {}, but files in .data/data, .data/scripts and .data/headers are installed at no "
                 "fixed place relative to the packages",
                 bundle_.binaries[used].member),
             "put both files in the package's own folder, or link statically");
    }
  }

  // A program has no interpreter around it to stand in for libpython.
  void check_embedding(std::size_t index) {
    if (!bundle_.binaries[index].before.elf.is_program) return;
    for (const std::size_t each : closure_of(index)) {
      const PlannedBinary& binary = bundle_.binaries[each];
      if (!binary.edit.remove_needed.empty()) {
        report(
            index, "libpython", Severity::error,
            fmt::format("is a program that embeds Python: it needs {}{}, which many installations lack and a "
                        "wheel must not bundle",
                        *binary.edit.remove_needed.begin(), each == index ? "" : " through " + binary.member),
            "make it a Python entry point that calls an extension, or exclude libpython* if your users have "
            "it");
        return;
      }
    }
  }

  // The entries that still mean something once the wheel is installed.
  std::vector<std::string> entries_to_keep(std::size_t index) {
    const PlannedBinary& binary = bundle_.binaries[index];
    if (!binary.is_in_wheel || binary.member != binary.before.member) return {};
    std::vector<std::string> kept;
    for (const std::string& entry : binary.before.elf.search_path) {
      const bool is_relative = after_origin(entry).has_value();
      // An excluded library may come from another wheel that installs it outside site-packages.
      if (folder_of(index).follow(entry) || (is_relative && nodes_[index].needs_excluded)) {
        kept.push_back(entry);
      } else if (is_relative) {
        report(index, "stray-rpath", Severity::warning,
               fmt::format("had the RPATH {}, which leads out of the wheel; it was removed", entry),
               "exclude the library that it leads to, if another package provides that");
      }
    }
    return kept;
  }

  // Every file finds its libraries by itself, so the order of imports cannot matter.
  void choose_search_path(std::size_t index) {
    PlannedBinary& binary = bundle_.binaries[index];
    const InstallPath folder = folder_of(index);
    std::vector<std::string> entries = entries_to_keep(index);
    std::set<std::optional<InstallPath>> searched;
    for (const std::string& entry : entries) searched.insert(folder.follow(entry));
    for (const auto& [needed, used] : nodes_[index].uses) {
      if (searched.insert(folder_of(used)).second) entries.push_back(folder.entry_for(folder_of(used)));
    }
    const elf::Summary& old = binary.before.elf;
    if (entries != old.search_path || !old.ignored_rpath.empty() || !binary.edit.empty()) {
      binary.edit.search_path = std::move(entries);
    }
  }

  const WheelFile& wheel_;
  const WheelName& name_;
  const std::vector<Binary>& own_;
  Links links_;
  const Level& level_;
  const RepairOptions& options_;
  Finder finder_;
  Bundle bundle_;
  std::deque<Node> nodes_;
  std::map<std::string, std::size_t> by_member_;
  std::map<fs::path, std::size_t> by_source_;
  std::size_t missing_count_ = 0;
};

}  // namespace

Binary PlannedBinary::after() const {
  return {
      .member = member, .elf = edit.applied_to(before.elf), .digest = before.digest, .origin = before.origin};
}

void PlannedBinary::read(const WheelFile& wheel, const std::function<void(std::string_view)>& use) const {
  if (is_in_wheel) {
    use(wheel.find(before.member)->read().view());
  } else {
    use(MappedFile(bundled->source.host).bytes());
  }
}

std::vector<BundledLibrary> Bundle::libraries() const {
  std::vector<BundledLibrary> all;
  for (const PlannedBinary& binary : binaries) {
    if (binary.bundled) all.push_back(*binary.bundled);
  }
  std::ranges::sort(all, {}, &BundledLibrary::member);
  return all;
}

Bundle plan_bundle(const WheelFile& wheel, const std::vector<Binary>& binaries, const Policy& policy,
                   const Level& level, const RepairOptions& options) {
  return BundlePlanner(wheel, binaries, policy, level, options).run();
}

}  // namespace ww::wheel
