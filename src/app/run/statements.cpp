#include "app/run/statements.h"

#include <nlohmann/json.hpp>

#include "core/base/host.h"
#include "core/base/ownership.h"
#include "core/base/version.h"
#include "core/store/results.h"
#include "reporting/report/folder.h"
#include "steps/plan/build_description.h"

namespace ww::run {
namespace {

using plan::Json;

Json resource(const std::string& name, const Digest& digest) {
  return {{"name", name}, {"digest", {{"sha256", digest.hex()}}}};
}

// Whether the file that a statement is about lies in `folder`.
bool is_about_file_in(const fs::path& statement, const fs::path& folder) {
  const std::string name = statement.filename();
  const fs::path file = folder / name.substr(0, name.size() - release::statement_suffix.size());
  return fs::is_regular_file(file);
}

}  // namespace

const store::Tree& Statements::output_of(StepId step) {
  static const store::Tree none;
  const auto outcome = engine_.outcome_of(workload_.plan().graph[index_of(step)].info.name);
  if (!outcome || !outcome->output) return none;
  if (!trees_.contains(*outcome->output))
    trees_[*outcome->output] = workload_.store().read_tree(*outcome->output);
  return trees_.at(*outcome->output);
}

const lock::Lock& Statements::pins_of(const std::string& recipe) {
  if (!pins_.contains(recipe)) pins_[recipe] = workload_.locks().used(recipe);
  return pins_.at(recipe);
}

std::optional<StepId> Statements::maker_of(const Digest& file) {
  const planner::Plan& plan = workload_.plan();
  for (const StepId product : makers_.contains(file) ? std::vector<StepId>{} : plan.distributions) {
    const std::string& name = plan.graph[index_of(product)].info.name;
    const auto outcome = engine_.outcome_of(name);
    if (!outcome || !outcome->output || !searched_.insert(*outcome->output).second) continue;
    for (const auto& [path, entry] : output_of(product).entries()) {
      if (entry.is_file() && matches_any(path, {"*.whl", "*.tar.gz"}))
        makers_.emplace(entry.blob.digest, name);
    }
  }
  const StepId* maker = find_value(plan.by_name, value_or(makers_, file));
  return maker != nullptr ? std::optional(*maker) : std::nullopt;
}

// Every file that these steps fetched, or that their scripts did.
Json Statements::dependencies_of(const std::vector<StepId>& steps) {
  std::set<std::pair<std::string, Digest>> files;
  for (const StepId id : steps) {
    const engine::Step& step = workload_.plan().graph[index_of(id)];
    const engine::Network network = step.operation->effects().network;
    if (network == engine::Network::pinned) {
      for (const auto& [path, entry] : output_of(id).entries()) {
        if (entry.is_file()) files.emplace(base_name(path), entry.blob.digest);
      }
    }
    if (network != engine::Network::proxied) continue;
    const auto pins = workload_.locks().answers().at(step.info.recipe).downloads->of_step(step.info.name);
    if (!pins) continue;
    for (const auto& [key, entry] : pins->entries) {
      for (const lock::PinnedFile& file : entry.files) files.emplace(base_name(file.file), file.sha256);
    }
  }
  return transformed(files, [](const auto& each) { return resource(each.first, each.second); });
}

Json Statements::predicate_for(StepId product) {
  const planner::Plan& plan = workload_.plan();
  const auto digest_of = [&](StepId snapshot) {
    const auto outcome = engine_.outcome_of(plan.graph[index_of(snapshot)].info.name);
    if (!outcome || !outcome->output) return std::string();
    const Digest tree = *outcome->output;
    if (!source_digests_.contains(tree))
      source_digests_[tree] = source::digest_of_source(workload_.store().read_tree(tree));
    return source_digests_.at(tree);
  };
  const Json description = plan::describe_build({.plan = plan,
                                                 .recipes = workload_.recipes(),
                                                 .options = workload_.options(),
                                                 .pins_of = std::bind_front(&Statements::pins_of, this),
                                                 .digest_of = digest_of,
                                                 .system_packages = request_.catalog->users_texts(),
                                                 .mask = events_.mask()},
                                                product);
  const std::vector<StepId> steps = engine::closure_of(plan.graph, {product});
  const engine::Step& step = plan.graph[index_of(product)];
  std::set<std::string> impurities = step.traits.impurities;
  if (!step.traits.shareable) impurities.insert("secrets");
  const bool is_shared = std::ranges::any_of(steps, [&](StepId id) {
    const auto outcome = engine_.outcome_of(plan.graph[index_of(id)].info.name);
    return outcome && outcome->key &&
           (outcome->placement || store::is_from_elsewhere(workload_.store().layout(), *outcome->key));
  });
  Json dependencies = dependencies_of(steps);
  const recipe::Recipe& recipe =
      *std::ranges::find(workload_.recipes(), step.info.recipe, &recipe::Recipe::name);
  if (const std::string commit = workload_.local_sources().state_of(recipe).recorded_commit();
      !commit.empty()) {
    dependencies.push_back({{"name", "the checkout"},
                            {"digest", {{"gitCommit", commit.substr(0, commit.find('-'))}}},
                            {"annotations", {{"uncommittedChanges", commit.ends_with("-dirty")}}}});
  }
  const Json internal{{"wheelworks", code_version()},
                      {"machine", host_architecture()},
                      {"hermetic", impurities.empty()},
                      {"notHermetic", impurities},
                      {"fromSharedCache", is_shared}};
  return {{"buildDefinition",
           {{"buildType", build_type},
            {"externalParameters", description},
            {"internalParameters", internal},
            {"resolvedDependencies", dependencies}}},
          {"runDetails",
           {{"builder", {{"id", "urn:wheelworks:builder"}, {"version", {{"wheelworks", code_version()}}}}}}}};
}

std::optional<std::string> Statements::of(const release::Subject& subject) {
  const std::scoped_lock guard(mutex_);
  const std::optional<StepId> product = maker_of(subject.as_built);
  if (!product) return std::nullopt;
  const Json json{{"_type", statement_type},
                  {"subject", Json::array({resource(subject.name, subject.digest)})},
                  {"predicateType", "https://slsa.dev/provenance/v1"},
                  {"predicate", predicate_for(*product)}};
  const std::string statement = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  if (!request_.sign_key) return statement + '\n';
  // Each signature is another, and a set that has not changed should not be published again.
  std::string earlier = read_file_if_present(subject.earlier_statement).value_or("");
  if (request_.sign_key->has_signed(earlier) && attestation::statement_in(earlier) == statement)
    return earlier;
  return request_.sign_key->sign(statement) + '\n';
}

void Statements::save(const std::vector<engine::FileDelivered>& files) {
  const fs::path folder = request_.report_dir / release::statements_folder;
  for (const engine::FileDelivered& file : files) {
    const std::string name = base_name(file.path);
    const fs::path path = request_.report_dir / release::statement_path(name);
    const auto text = file.is_export ? std::nullopt : of({name, file.digest, file.digest, path});
    if (!text || read_file_if_present(path) == text) continue;
    require_room_for_folder(folder, "--report-dir");
    require_own(path, report::is_statement, "--report-dir");
    make_folders(folder);
    write_file_atomically(path, *text);
  }
  for (const std::string& name :
       fs::is_directory(folder) ? list_folder(folder) : std::vector<std::string>{}) {
    if (!files.empty() && name.ends_with(release::statement_suffix) &&
        !is_about_file_in(folder / name, request_.out_dir) && report::is_statement(folder / name))
      fs::remove(folder / name);
  }
}

}  // namespace ww::run
