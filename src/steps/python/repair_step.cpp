#include "steps/python/repair_step.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/base/units.h"
#include "exec/planner/trees.h"
#include "exec/script/left_libraries.h"
#include "formats/archive/tar_writer.h"
#include "formats/elf/strip.h"
#include "formats/elf/tables.h"
#include "formats/packaging/version.h"
#include "formats/packaging/wheel_name.h"
#include "formats/wheel/licences.h"
#include "formats/wheel/package_notes.h"
#include "formats/zip/deflate.h"
#include "formats/zip/reader.h"

namespace ww::python {
namespace {

std::vector<wheel::LicenceFile> licences_of(const system::LibraryInput& library,
                                            const engine::StepContext& context) {
  if (library.licence_input.empty()) return {};
  const store::Tree tree = context.input(library.licence_input);
  std::vector<std::string> paths = library.licence_files;
  if (paths.empty()) {
    for (const auto& [path, entry] : tree.entries()) {
      if (entry.is_file() && wheel::is_licence_name(path.substr(0, path.find('/')))) paths.push_back(path);
    }
  }
  std::vector<wheel::LicenceFile> licences;
  for (const std::string& path : paths) {
    const std::string found = tree.resolve(path).value_or("");
    const store::TreeEntry* entry = tree.find_file(found);
    if (entry == nullptr) {
      throw Error(Fault::step, fmt::format("the {} has no licence file {}", library.licence_input, path),
                  "correct `license_files`");
    }
    licences.push_back({.name = found, .content = context.store.read_blob(entry->blob.digest)});
  }
  return licences;
}

wheel::RepairOptions options_for(const RepairSpec& spec, const engine::StepContext& context) {
  wheel::RepairOptions options = spec.options;
  options.threads = context.jobs;
  std::set<Digest>& source_files = options.source_files.emplace();
  if (context.inputs.contains(original_source_input)) {
    const store::Tree source = context.input(original_source_input);
    for (const auto& [path, entry] : source.entries()) {
      if (entry.is_file()) source_files.insert(entry.blob.digest);
    }
  }
  options.gcc_licences = wheel::noted_licences(context.input(gcc_licence_input), "libgcc", context.store);
  const store::Tree build = context.input(build_input);
  if (const store::Tree left = build.subtree(script::left_folder); !left.empty()) {
    options.libraries.mounts.push_back({.host = context.store.checkout(context.store.put_tree(left)),
                                        .path = "/",
                                        .provenance = wheel::LibraryOrigin{.name = "the build"}});
  }
  if (const store::TreeEntry* file = build.find(script::library_path_file)) {
    const std::vector<std::string> folders = split(context.store.read_blob(file->blob.digest), ':');
    options.libraries.library_path.insert(options.libraries.library_path.begin(), folders.begin(),
                                          folders.end());
  }
  for (const system::LibraryInput& library : spec.libraries) {
    wheel::Mount& mount = options.libraries.mounts.emplace_back(
        wheel::Mount{.host = context.store.checkout(context.inputs.at(library.input)),
                     .path = library.mounted_at,
                     .provenance = library.provenance});
    if (mount.provenance) mount.provenance->licences = licences_of(library, context);
  }
  return options;
}

// Backends respell the rest of "1.2.0-beta".
std::optional<packaging::Version> release_of(const std::string& version) {
  const std::string numbers = version.substr(0, version.find_first_not_of("v0123456789."));
  return packaging::Version::parse(numbers.substr(0, numbers.find_last_not_of('.') + 1));
}

void check_limits(const RepairSpec& spec, const std::string& name, std::uint64_t size) {
  if (spec.max_size && size > *spec.max_size) {
    throw Error(
        Fault::step,
        fmt::format("{} has {}, over the limit of {}", name, format_size(size), format_size(*spec.max_size)),
        "try `repair: {strip: true}`, or raise `build.max_size`");
  }
  const std::string version = packaging::WheelName::parse(name).version;
  if (!spec.expected_version.empty() && release_of(version) != release_of(spec.expected_version)) {
    throw Error(
        Fault::step,
        fmt::format("the wheel has version {}, but the recipe says {}", version, spec.expected_version),
        "check that the source's URL, digest and version were all changed together");
  }
}

// Has `rewrite` make a new wheel in `folder` for each of the input's.
Digest rewrite_wheels(const engine::StepContext& context,
                      const std::function<void(const fs::path& wheel, const fs::path& folder)>& rewrite) try {
  const TempFolder work = context.store.temp_folder();
  const fs::path out = make_folders(work / "out");
  for (const auto& [name, blob] : planner::wheels_in(context.input(wheels_input))) {
    fs::create_symlink(context.store.verified_path(blob.digest), work / name);
    rewrite(work / name, out);
  }
  return context.store.put_tree(context.store.ingest_folder(out));
} catch (const Error& error) {
  if (error.fault() == Fault::step) throw error.about(Topic::policy);
  // Here a damaged wheel is the build's fault, not the user's input.
  if (error.fault() != Fault::input) throw;
  throw Error(Fault::step, error.message(), error.hint()).about(Topic::policy);
}

// Holds each binary of `built`, and each that its repair bundled, unstripped as <its path>.debug, and links
// to those in .build-id, where gdb looks. Nothing if none has debugging information.
std::optional<store::Blob> make_debug_archive(const fs::path& built, const wheel::RepairResult& repaired,
                                              const store::Store& store, engine::Findings& warnings) {
  store::Tree files;
  std::vector<std::string> lacking;
  const auto add = [&](const std::string& member, std::string_view bytes, bool is_own) {
    if (!elf::has_magic(bytes) || !elf::Header::parse(bytes).is_loadable()) return;
    const elf::Tables tables(bytes);
    const std::string id = elf::build_id(tables);
    const bool has_information = elf::has_debugging_sections(tables);
    if (is_own && (!has_information || id.size() < 4)) lacking.push_back(member);
    if (!has_information) return;
    files.add(member + ".debug", store.put_entry(bytes));
    if (id.size() < 4) return;
    files.add(fmt::format(".build-id/{}/{}.debug", id.substr(0, 2), id.substr(2)),
              store::TreeEntry::symlink("../../" + member + ".debug"));
  };
  const MappedFile wheel(built);
  for (const zip::Member& member : zip::read_members(wheel.bytes())) {
    if (!member.deflated || zip::inflate_start(member.data, 4) == "\177ELF")
      add(member.name, member.read().view(), true);
  }
  for (const wheel::BundledLibrary& library : repaired.bundled) {
    if (!library.source.host.empty()) add(library.member, MappedFile(library.source.host).bytes(), false);
  }
  if (!lacking.empty()) {
    warnings.push_back(
        {"no-debug-information", join(lacking, ", "),
         fmt::format("a debugger will find nothing for {} (it was not built by the compilers on PATH, or "
                     "was stripped by another program)",
                     list_some(lacking))});
  }
  return files.empty() ? std::nullopt : std::optional(archive::pack_tarball(files, store));
}

engine::Result repair_all(const RepairSpec& spec, const engine::StepContext& context) {
  wheel::RepairOptions options = options_for(spec, context);
  engine::Findings warnings;
  const Digest output = rewrite_wheels(context, [&](const fs::path& path, const fs::path& folder) {
    const wheel::RepairResult result = wheel::repair(path, folder, options);
    options.earlier_outputs.push_back(result.path);
    for (const wheel::BundledLibrary& library : result.bundled) {
      context.log(fmt::format("bundled {} as {}\n", library.source.path.native(), library.member));
    }
    for (const wheel::Finding& each : result.warnings) {
      warnings.push_back({.kind = std::string(each.kind),
                          .subject = each.file + each.subject,
                          .text = fmt::format("{} ({})", each.message, each.hint)});
    }
    context.log(fmt::format("{} meets {}\n", result.path.filename().native(), result.tag));
    check_limits(spec, result.path.filename(), fs::file_size(result.path));
    if (const auto debug =
            spec.splits_debug ? make_debug_archive(path, result, context.store, warnings) : std::nullopt)
      fs::copy_file(context.store.verified_path(debug->digest),
                    folder / debug_archive_name(result.path.filename()));
  });
  return {.output = output, .warnings = warnings};
}

engine::Settings repair_settings(const RepairSpec& spec) {
  const wheel::RepairOptions& options = spec.options;
  const auto flag = [](bool value) { return value ? "yes" : "no"; };
  engine::Settings settings{{"policy", options.policy},
                            {"only the policy's tag", flag(options.only_policy_tag)},
                            {"architecture", options.architecture},
                            {"python", options.python},
                            {"exclude", join(options.exclude, "\n")},
                            {"strip", flag(options.strip)},
                            {"split debugging information", flag(spec.splits_debug)},
                            {"bundle", flag(options.bundle)},
                            {"allow an executable stack", flag(options.allow_executable_stack)},
                            {"allowed", join({options.allow.begin(), options.allow.end()}, " ")},
                            {"delivered", flag(options.is_delivered)},
                            {"sandbox folders", join(options.sandbox_folders, " ")},
                            {"file time", std::to_string(options.file_time)},
                            {"size limit", spec.max_size ? std::to_string(*spec.max_size) : "none"},
                            {"expected version", spec.expected_version}};
  for (const fs::path& folder : options.libraries.library_path)
    settings["library path"] += folder.native() + ":";
  for (const auto& [package, rules] : options.path_rules) {
    for (const auto& [from, to] : rules)
      settings["paths of " + package] += fmt::format("{} -> {}\n", from, to);
  }
  for (const system::LibraryInput& library : spec.libraries) {
    const wheel::LibraryOrigin origin = library.provenance.value_or(wheel::LibraryOrigin{});
    settings["order of libraries"] += library.input + "\n";
    settings["libraries of " + library.input] =
        join({library.mounted_at, std::to_string(static_cast<int>(origin.kind)), origin.name, origin.version,
              origin.source_url, origin.sha256, join(library.licence_files, " ")},
             "\n");
  }
  return settings;
}

}  // namespace

engine::OperationPtr repair_operation(RepairSpec spec) {
  engine::Settings settings = repair_settings(spec);
  return engine::make_operation("repair", std::move(settings), std::bind_front(repair_all, std::move(spec)));
}

engine::OperationPtr stamp_operation(const std::string& date, const wheel::NightlyProjects& siblings) {
  engine::Settings settings{{"date", date}};
  for (const auto& [project, version] : siblings) settings["nightly of " + project] = version;
  const auto stamp_all = [date, siblings](const engine::StepContext& context) {
    const auto stamp = [&](const fs::path& path, const fs::path& folder) {
      wheel::stamp_nightly(path, date, siblings, folder, {.threads = context.jobs});
    };
    return engine::Result{.output = rewrite_wheels(context, stamp)};
  };
  return engine::make_operation("stamp", std::move(settings), stamp_all);
}

std::string debug_archive_name(const std::string& wheel_name) {
  return fs::path(wheel_name).replace_extension(".debug.tgz");
}

}  // namespace ww::python
