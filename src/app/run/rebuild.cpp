#include "app/run/rebuild.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/run/statements.h"
#include "core/base/host.h"
#include "core/base/ownership.h"
#include "core/base/version.h"
#include "formats/archive/reader.h"
#include "formats/packaging/wheel_name.h"
#include "formats/wheel/differences.h"
#include "steps/release/collection_index.h"

namespace ww::run {
namespace {

// Returns its `externalParameters`.
plan::Json description_in(const std::string& statement, const fs::path& original) try {
  constexpr int deepest = 100;
  const auto limit_depth = [](int depth, plan::Json::parse_event_t, plan::Json&) {
    if (depth > deepest) throw Error(Fault::input, "the statement is nested too deeply");
    return true;
  };
  const plan::Json json = plan::Json::parse(statement, limit_depth);
  const plan::Json& definition = json.at("predicate").at("buildDefinition");
  if (json.at("_type") != statement_type ||
      !definition.at("buildType").get<std::string>().starts_with("urn:wheelworks:"))
    throw Error(Fault::input, "wheelworks did not write this statement");
  const plan::Json& subject = json.at("subject").at(0);
  if (subject.at("digest").at("sha256") != digest_of_file(original).hex()) {
    throw Error(
        Fault::step,
        fmt::format("the statement is about other bytes than those of {}", original.filename().native()),
        "the file has been changed, or the statement is that of another build");
  }
  const std::string version = definition.at("internalParameters").at("wheelworks");
  if (version != code_version()) {
    throw Error(Fault::input,
                fmt::format("it was built by wheelworks {}, and this is {}", version, code_version()),
                fmt::format("use wheelworks {}, since another may give other bytes", version));
  }
  if (const std::string machine = definition.at("internalParameters").at("machine");
      machine != host_architecture())
    throw Error(Fault::input, fmt::format("it was built on {}, whose compilers are others", machine),
                "rebuild it on such a machine");
  return definition.at("externalParameters");
} catch (const plan::Json::exception& error) {
  throw Error(Fault::input, std::string("this is no statement of a build: ") + error.what());
}

std::string phrase_for(const plan::LocalInput& input) {
  if (input.digests.empty()) return "the git repository " + input.name;
  return input.name == "." ? "the project's folder" : input.name;
}

std::vector<fs::path> places_for(const std::vector<plan::LocalInput>& inputs,
                                 const std::vector<std::string>& sources, const TempFolder& links) {
  if (sources.size() != inputs.size()) {
    if (inputs.empty())
      throw Error(Fault::input, "--source has no use here, since this build had no local source",
                  "leave it out");
    throw Error(Fault::input,
                "it was built from a local source, which its statement does not hold: " +
                    join(transformed(inputs, phrase_for), ", "),
                inputs.size() == 1 ? "give your copy of that folder with --source"
                                   : "give your copy of each folder with --source, in that order");
  }
  std::vector<fs::path> places;
  for (const plan::LocalInput& input : inputs) {
    const fs::path given = sources[places.size()];
    if (!fs::exists(given))
      throw Error(Fault::input, fmt::format("--source {}: there is no such folder", given.native()));
    const fs::path name = fs::path(input.name).filename();
    const bool goes_by_name =
        (input.digests.empty() || !fs::is_directory(given)) && name != "." && name != ".." && !name.empty();
    // The pins of a repository and the digest of a file have its name in them.
    places.push_back(goes_by_name ? make_folders(links / std::to_string(places.size())) / name
                                  : fs::canonical(given));
    if (goes_by_name) fs::create_symlink(fs::canonical(given), places.back());
  }
  return places;
}

// A collection gives a build tag to a wheel whose name it has published before.
std::optional<store::Blob> counterpart_in(const store::Tree& output, const std::string& name,
                                          const store::Store& store) {
  if (const store::TreeEntry* same = output.find_file(name)) return same->blob;
  const bool is_wheel = name.ends_with(".whl");
  for (const auto& [path, entry] : output.entries()) {
    if (!entry.is_file() || !path.ends_with(is_wheel ? ".whl" : ".tar.gz")) continue;
    if (!is_wheel || packaging::WheelName::parse(name).build.empty()) return entry.blob;
    const TempFolder work = store.temp_folder();
    fs::create_symlink(store.verified_path(entry.blob.digest), work / path);
    return release::with_build_tag(wheel::WheelFile(work / path), packaging::WheelName::parse(name), store,
                                   1);
  }
  return std::nullopt;
}

std::vector<std::string> differences_between(const fs::path& original, const fs::path& rebuilt,
                                             const Session& session, const store::Store& store) {
  if (original.extension() == ".whl") return wheel::differing_members(original, rebuilt);
  const auto unpack = [&](const fs::path& file) {
    return archive::unpack(file, store, {}, session.cancellation());
  };
  return transformed(store::changes_between(unpack(original), unpack(rebuilt)),
                     [](const store::TreeChange& each) { return each.path + ' ' + each.what; });
}

std::string hint_for_difference(const Rebuild& asked) {
  std::vector<std::string> hints;
  if (asked.build.has_hidden)
    hints.emplace_back(
        "the statement hides a credential in a script or a variable, which this build went without");
  if (!asked.places.empty()) {
    hints.emplace_back(
        "if the build asks git, your checkout needs the statement's `gitCommit` and the tags of that day");
  }
  if (!asked.out_dir) hints.emplace_back("--out DIR keeps the rebuilt file, for a closer look");
  return join(hints, "; ");
}

}  // namespace

Rebuild Rebuild::from_statement(const fs::path& original, const std::string& text,
                                const std::optional<attestation::Key>& key,
                                const std::vector<std::string>& sources) {
  if (key && !key->has_signed(text)) {
    throw Error(Fault::step,
                attestation::is_envelope(text) ? "the statement's signature is not of that key"
                                               : "the statement has no signature",
                "check where the key and the statement came from");
  }
  Rebuild rebuild{.original = original,
                  .build = plan::DescribedBuild(description_in(attestation::statement_in(text), original)),
                  .links = std::make_shared<TempFolder>()};
  rebuild.places = places_for(rebuild.build.local_inputs, sources, *rebuild.links);
  return rebuild;
}

void ask_for_rebuild(Request& request, Rebuild rebuild) {
  const plan::DescribedBuild& build = rebuild.build;
  request.recipes.clear();
  request.catalog = catalog::Catalog::of_texts(build.system_packages);
  request.pythons = build.pythons;
  request.architectures = build.architectures;
  request.makes_sdist = build.makes_sdist;
  request.skips_tests = request.skips_publishing = true;
  request.only = {build.step};
  request.locks = build.lock_policy();
  request.rebuild = std::make_shared<Rebuild>(std::move(rebuild));
}

void refuse_unsafe_steps(const engine::Graph& graph, const std::vector<StepId>& goals) {
  for (const StepId id : engine::closure_of(graph, goals)) {
    const engine::Step& step = graph[index_of(id)];
    const engine::Effects effects = step.operation->effects();
    std::string wish;
    if (effects.asks_world) wish = "a pin that the statement lacks";
    if (effects.writes_host || step.info.host_use == engine::HostUse::writes)
      wish = "to write to this machine";
    if (effects.network == engine::Network::host) wish = "the open network";
    if (!effects.secrets.empty()) wish = "the secret " + list_some(effects.secrets);
    if (wish.empty() || step.skip) continue;
    throw Error(Fault::input, fmt::format("{} needs {}, which a rebuild never gets", step.info.name, wish),
                "only a build that downloads with `network: pinned`, and that has no `secrets`, can be "
                "checked by others");
  }
}

std::string rebuild(Session& session) {
  const Rebuild& asked = *session.request().rebuild;
  const store::Store& store = session.workload().store();
  session.resolve();
  const auto goals = [&] {
    const StepId* step = find_value(session.plan().by_name, asked.build.step);
    // Without the step, what holds its place says what is wrong.
    return step != nullptr ? std::vector{*step} : transformed(session.plan().queries, &planner::Query::step);
  };
  const engine::Outcomes outcomes = session.run_goals(goals);
  const StepId* step = find_value(session.plan().by_name, asked.build.step);
  const std::optional<Digest> output = step != nullptr ? engine::output_of(outcomes, *step) : std::nullopt;
  const std::string name = asked.original.filename();
  // A statement could name a step that merely downloads the file.
  const bool is_built = output && contains(session.plan().distributions, *step);
  const auto rebuilt = is_built ? counterpart_in(store.read_tree(*output), name, store) : std::nullopt;
  if (!rebuilt && !session.finish()) return {};
  if (!rebuilt)
    throw Error(Fault::step,
                fmt::format("the statement's step {} does not build {}", asked.build.step, name));
  const fs::path path = store.verified_path(rebuilt->digest);
  if (asked.out_dir) {
    require_own(
        make_folders(*asked.out_dir) / name,
        [&](const fs::path& old) { return digest_of_file(old) == rebuilt->digest; }, "--out");
    write_file_atomically(*asked.out_dir / name, MappedFile(path).bytes());
  }
  if (rebuilt->digest == digest_of_file(asked.original))
    return fmt::format("{}: the same bytes, sha256:{}\n", name, rebuilt->digest.hex());
  std::vector<std::string> lines = differences_between(asked.original, path, session, store);
  if (lines.empty()) lines = {"no member differs, but the archives are packed differently"};
  throw Error(Fault::step, fmt::format("the rebuild of {} has other bytes:\n  {}", name, join(lines, "\n  ")),
              hint_for_difference(asked));
}

}  // namespace ww::run
