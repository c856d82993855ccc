#include "model/catalog/additions.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/host.h"
#include "core/base/text.h"
#include "model/lock/entries.h"
#include "model/recipe/value_reader.h"

namespace ww::catalog {
namespace {

constexpr std::string_view without_mark = "without ";

std::string fact_for(const Package& package) {
  return (package.is_tool ? "tool " : "library ") + package.name;
}

}  // namespace

lock::Key entry_for_commands(const std::string& prepare, const std::string& before,
                             const std::string& architecture) {
  return {.kind = lock::Kind::added,
          .architecture = architecture.empty() ? host_architecture() : architecture,
          .digest = Digest::of(prepare + '\0' + before).short_hex()};
}

lock::Key entry_for_commands(const recipe::Variant& variant) {
  return entry_for_commands(variant.prepare.run.text(), variant.build.before.text(),
                            variant.architectures.size() == 1 ? variant.architectures.front().text : "");
}

std::vector<Package> additions_in(const lock::Lock& lock, const lock::Key& key) {
  if (!lock.entries.contains(key)) return {};
  const lock::Entry& entry = lock.entries.at(key);
  std::vector<Package> packages;
  for (const auto& [fact, value] : entry.facts) {
    const auto [kind, name] = split_once(fact, " ").value_or(std::pair("", ""));
    Package package{.name = std::string(name), .is_tool = kind == "tool"};
    for (const std::string& item : lock::split_fact(entry, fact)) {
      if (item.starts_with(without_mark)) {
        package.without.push_back(item.substr(without_mark.size()));
      } else {
        package.specs.push_back(item);
      }
    }
    if ((kind != "tool" && kind != "library") || package.specs.empty() ||
        name.find_first_not_of(recipe::name_letters) != std::string::npos) {
      throw Error(Fault::input,
                  fmt::format("the lock's entry {} has the fact '{}'", lock::format_key(key), fact),
                  "delete that line, and the package is added again if it is needed");
    }
    packages.push_back(std::move(package));
  }
  return packages;
}

Package package_for(const engine::Need& need, const Catalog& catalog) {
  const SystemPackage* listed = catalog.by_name(need.package);
  const bool is_listed = listed != nullptr && listed->package.is_tool == need.is_tool;
  return is_listed ? listed->package : Package::named(need.package, need.is_tool);
}

lock::Key entry_for(const engine::Need& need) {
  return {.kind = lock::Kind::added,
          .owner = need.owner,
          .architecture = need.architecture,
          .digest = need.commands};
}

void apply_additions(lock::Answers& answers, recipe::Variant& variant) {
  for (lock::Key key : {entry_for_commands(variant), lock::Key{lock::Kind::added}}) {
    key.owner = variant.package;
    for (const Package& package : additions_in(answers.additions, key)) {
      package.add_to(variant);
      answers.additions_in_use.insert(key);
    }
  }
}

bool record_addition(lock::Lock& lock, const lock::Key& key, const Package& package) {
  if (contains(additions_in(lock, key), package)) return false;
  lock::Entry& entry = lock.entries[key];
  entry.asked = {"as needed"};
  std::vector<std::string> items = package.specs;
  for (const std::string& name : package.without) items.push_back(std::string(without_mark) + name);
  entry.facts[fact_for(package)] = lock::join_fact(items);
  return true;
}

void forget_addition(lock::Lock& lock, const lock::Key& key, const Package& package) {
  lock.entries[key].facts.erase(fact_for(package));
}

}  // namespace ww::catalog
