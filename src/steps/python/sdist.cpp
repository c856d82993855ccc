#include "steps/python/sdist.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "formats/archive/reader.h"
#include "formats/archive/tar_writer.h"
#include "formats/packaging/metadata.h"
#include "formats/packaging/wheel_name.h"
#include "formats/wheel/finding.h"
#include "formats/wheel/lfs.h"
#include "formats/zip/reader.h"
#include "steps/python/wheel_reuse.h"
#include "steps/python/wheels.h"

namespace ww::python {
namespace {

constexpr const char* guard = "incomplete-sdist";
constexpr const char* sdist_input = "sdist";
constexpr const char* from_source_input = "built from the source";
constexpr const char* from_sdist_input = "built from the sdist";

constexpr const char* sdist_cure =
    "have the backend put what is missing into the sdist (with setuptools, name it in MANIFEST.in; with "
    "others, add it to git)";

[[noreturn]] void refuse(const std::string& fault) {
  throw wheel::refusal(guard, fmt::format("{}: {}", guard, fault), sdist_cure);
}

store::Tree unpack_sdist(const store::Tree& holder, const engine::StepContext& context) {
  const fs::path file = context.store.verified_path(holder.entries().begin()->second.blob.digest);
  return archive::unpack(file, context.store, {}, context.cancel);
}

void require_named_files(const store::Tree& files, const store::Store& store) {
  const store::TreeEntry* metadata = files.resolve_file("PKG-INFO");
  if (metadata == nullptr) refuse("the sdist has no PKG-INFO");
  std::vector<std::string> missing = packaging::field_values(store.text_of(metadata), "License-File");
  std::erase_if(missing, [&](const std::string& path) { return files.resolve_file(path) != nullptr; });
  if (!missing.empty())
    refuse("the sdist lacks a License-File that its PKG-INFO names: " + list_some(missing));
}

struct WheelContents {
  std::set<std::string> versions;
  std::set<std::string> parts;  // the names of files, and lines of metadata
};

// Of the files in .dist-info only the licences count, since a backend may note there what it has asked git.
WheelContents contents_of(const store::Tree& wheels, const store::Store& store) {
  WheelContents contents;
  for (const auto& [name, blob] : planner::wheels_in(wheels)) {
    contents.versions.insert(packaging::WheelName::parse(name).version);
    contents.parts.merge(installed_metadata(blob, store));
    const MappedFile file(store.verified_path(blob.digest));
    for (const zip::Member& member : zip::read_members(file.bytes())) {
      if (!contains(member.name, ".dist-info/") || contains(member.name, ".dist-info/licenses/"))
        contents.parts.insert(member.name);
    }
  }
  return contents;
}

void compare_wheels(const engine::StepContext& context) {
  const WheelContents right = contents_of(context.input(from_source_input), context.store);
  const WheelContents got = contents_of(context.input(from_sdist_input), context.store);
  if (got.versions.empty()) refuse("a build from the sdist gives no wheel");
  if (got.versions != right.versions) {
    refuse(fmt::format("a wheel that is built from the sdist has the version {}, not {}",
                       *got.versions.begin(), *right.versions.begin()));
  }
  std::vector<std::string> missing;
  std::ranges::set_difference(right.parts, got.parts, std::back_inserter(missing));
  if (!missing.empty()) refuse("a wheel that is built from the sdist lacks " + list_some(missing));
}

// The files lie where the source has its project.
engine::OperationPtr unpack_operation(const std::string& subdir, const std::set<std::string>& allowed) {
  const auto unpack = [=](const engine::StepContext& context) {
    const store::Tree files = archive::strip_top_folder(unpack_sdist(context.input(sdist_input), context));
    if (!allowed.contains("lfs-pointer")) wheel::refuse_lfs_pointers(files, context.store, "the sdist");
    if (!allowed.contains(guard)) require_named_files(files, context.store);
    store::Tree placed;
    placed.graft(subdir, files);
    return context.result_of(placed);
  };
  return engine::make_operation(
      "unpack sdist", {{"subdir", subdir}, {"allowed", join({allowed.begin(), allowed.end()}, " ")}}, unpack);
}

}  // namespace

engine::Result SdistBuild::run(const engine::StepContext& context) const {
  engine::Result result = script::ScriptOperation::run(context);
  if (result.failure) return result;
  store::Tree output = context.store.read_tree(result.output);
  const auto first = output.entries().begin();
  if (output.entries().size() != 1 || !first->second.is_file() || !first->first.ends_with(".tar.gz"))
    throw Error(Fault::step, "the build backend did not leave one .tar.gz file");
  const store::Blob packed = archive::pack_tarball(unpack_sdist(output, context), context.store);
  output.add(std::string(first->first), store::TreeEntry::file(packed));
  result.output = context.store.put_tree(output);
  return result;
}

engine::Result BuildFromSdist::run(const engine::StepContext& context) const {
  engine::Result result = script::ScriptOperation::run(context);
  if (result.failure && !result.failure->timed_out) {
    result.failure->guard = guard;
    result.failure->hint = fmt::format("{}: the source builds, but its sdist does not; {}", guard,
                                       wheel::accept_hint(guard, sdist_cure));
  }
  // The build from the source has given them.
  result.warnings.clear();
  return result;
}

StepId plan_sdist_check(WheelPlan& plan, StepId sdist) {
  WheelBuildPlan& build = plan.build();
  const WheelRequest& request = build.request();
  planner::Planner& planner = build.builder().planner;
  const StepId files =
      planner.add({.info = build.info("unpack-sdist", "unpack sdist"),
                   .operation = unpack_operation(request.project.source.subdir, request.repair.allow),
                   .inputs = {{sdist_input, sdist}}});
  engine::Step check{
      .info = build.info("check-sdist", "check sdist"), .inputs = {{sdist_input, sdist}}, .after = {files}};
  if (!request.repair.allow.contains(guard)) {
    check.inputs[from_source_input] = plan.wheel().built;
    script::ScriptStep from_sdist = build.step_building_from(files);
    check.inputs[from_sdist_input] = build.builder().add<BuildFromSdist>(from_sdist);
  }
  check.operation = engine::make_operation("check sdist", {}, [](const engine::StepContext& context) {
    if (context.inputs.contains(from_sdist_input)) compare_wheels(context);
    return context.result_of(context.input(sdist_input));
  });
  return planner.add(std::move(check));
}

}  // namespace ww::python
