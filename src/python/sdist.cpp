#include "python/sdist.h"

#include "archive/tarball.h"
#include "archive/unpack.h"
#include "base/error.h"

namespace ww::python {
namespace {

store::Tree unpack_sdist(const store::Tree& holder, const engine::StepContext& context) {
  const fs::path file = context.store.verified_path(holder.entries().begin()->second.blob.digest);
  return archive::unpack(file, context.store, {}, context.cancel);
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

source::PlannedSource plan_source_of_sdist(image::StepFactory& factory, StepId sdist,
                                           const source::PlannedSource& original) {
  const auto unpack = [subdir = original.subdir](const engine::StepContext& context) {
    store::Tree files;
    files.graft(subdir, archive::strip_top_folder(unpack_sdist(context.input("sdist"), context)));
    return engine::Result{.output = context.store.put_tree(files)};
  };
  query::Planner& planner = factory.planner();
  return {
      .tree = planner.add(
          {.info = planner.info("", join_names({factory.variant().label, "unpack-sdist"}), "unpack sdist"),
           .operation = engine::make_operation("unpack sdist", {{"subdir", original.subdir}}, unpack),
           .inputs = {{"sdist", sdist}}}),
      .commit = original.commit,
      .subdir = original.subdir,
      .published_modules = original.published_modules};
}

}  // namespace ww::python
