#include "app/cibuildwheel/records.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "app/cibuildwheel/writer.h"
#include "core/base/text.h"

namespace ww::cibuildwheel {
namespace {

// In the order in which they are written.
constexpr std::array section_keys{"python",  "image", "arch",   "tools", "libraries",
                                  "prepare", "build", "repair", "test"};

// Builds that are treated alike.
struct Group {
  std::map<std::string, std::string> sections;
  bool is_extra = false;
  std::string own_python;  // an image may have to install it, and that must not hold up any other
  std::string family;      // "manylinux"
  std::vector<std::string> pythons;
  std::vector<std::string> architectures;

  auto settings() const { return std::tie(sections, is_extra, own_python, family); }
};

std::string as_item(const std::string& body) {
  return "-" + indent(body).substr(1);
}

// Pythons that differ only in their tests stay in one record.
std::string write_tests(const std::vector<const Build*>& builds) {
  std::vector<std::pair<std::string, std::vector<std::string>>> tests;  // each with its Pythons
  for (const Build* build : builds) {
    auto same = std::ranges::find(tests, build->sections.test, [](const auto& each) { return each.first; });
    if (same == tests.end()) same = tests.insert(same, {build->sections.test, {}});
    if (!contains(same->second, build->target.python)) same->second.push_back(build->target.python);
  }
  if (tests.size() == 1) return write_section("test", tests.front().first);
  std::erase_if(tests, [](const auto& each) { return each.first.empty(); });
  std::string body;
  for (const auto& [text, pythons] : tests) {
    const auto literals = transformed(
        pythons, [](const std::string& each) { return each.starts_with('3') ? each : '\'' + each + '\''; });
    const std::string test = fmt::format("when: python in [{}]\n", join(literals, ", ")) + text;
    body += tests.size() == 1 ? test : as_item(test);
  }
  return write_section("test", body);
}

std::vector<Group> groups_of_platform(const std::vector<const Build*>& builds, const RecordStyle& style) {
  std::vector<Group> groups;
  std::map<std::size_t, std::vector<const Build*>> members;  // by the place of their group
  for (const Build* build : builds) {
    const Target& target = build->target;
    Group own{.sections = build->sections.for_building,
              .is_extra = target.is_extra && style.marks_extras,
              .own_python = target.python.starts_with('3') ? "" : target.python,
              .family = target.platform.substr(0, target.platform.find('_')),
              .architectures = {target.architecture}};
    own.sections["image"] = write_text("image", target.image);
    auto same = std::ranges::find(groups, own.settings(), &Group::settings);
    if (same == groups.end()) same = groups.insert(same, own);
    same->pythons.push_back(target.python);
    members[static_cast<std::size_t>(same - groups.begin())].push_back(build);
  }
  for (const auto& [index, its_builds] : members) groups[index].sections["test"] = write_tests(its_builds);
  return groups;
}

// The value that the recipe itself should have: that of its one usual record, or else the commonest.
std::string shared_value(const std::vector<Record>& matrix, const std::string& key) {
  std::string best;
  std::ptrdiff_t most = matrix.size() == 1 ? 0 : 1;
  for (const Record& record : matrix) {
    const std::string& text = record.sections.at(key);
    const auto count =
        std::ranges::count(matrix, text, [&](const Record& each) { return each.sections.at(key); });
    if (count > most) best = text;
    most = std::max(most, count);
  }
  return best;
}

// Leaves in the records only what differs from `shared`, and has a long value that comes again as an alias.
void drop_repetition(const std::vector<Record*>& records, const std::string& name,
                     const std::string& shared) {
  constexpr std::size_t longest_repeated = 48;
  std::map<std::string, std::pair<std::string*, std::string>>
      seen;  // each text's first place, and its anchor
  int anchors = 0;
  for (Record* record : records) {
    std::string& text = record->sections.at(name);
    if (text == shared || text.empty()) {
      text = text == shared ? "" : name + ": null\n";
    } else if (const auto [first, is_new] = seen.try_emplace(text, &text, "");
               !is_new && text.size() > longest_repeated) {
      auto& [place, anchor] = first->second;
      if (anchor.empty())
        place->insert(name.size() + 1, " &" + (anchor = fmt::format("{}{}", name, ++anchors)));
      text = fmt::format("{}: *{}\n", name, anchor);
    }
  }
}

std::string write_list_of(const std::string& key, const std::vector<Record>& records) {
  std::string body;
  for (const Record& record : records) {
    std::string item = write_text("label", record.label) + (record.is_extra ? "extra: true\n" : "");
    for (const char* each : section_keys) item += record.sections.at(each);
    body += as_item(item);
  }
  return write_section(key, body);
}

}  // namespace

std::vector<Record> group_builds(const std::vector<Build>& builds, const RecordStyle& style) {
  std::vector<std::vector<const Build*>> platforms;
  for (const Build& build : builds) {
    auto same = std::ranges::find(platforms, build.target.platform,
                                  [](const auto& each) { return each.front()->target.platform; });
    (same == platforms.end() ? platforms.emplace_back() : *same).push_back(&build);
  }
  std::vector<Group> groups;
  for (const std::vector<const Build*>& platform : platforms) {
    for (Group& own : groups_of_platform(platform, style)) {
      const auto same = std::ranges::find_if(groups, [&](const Group& each) {
        return style.merges_architectures && each.settings() == own.settings() && each.pythons == own.pythons;
      });
      same == groups.end() ? groups.push_back(std::move(own))
                           : append(same->architectures, own.architectures);
    }
  }
  std::vector<Record> records;
  std::map<std::string, int> counts;
  for (const Group& group : groups) {
    const std::string name =
        style.merges_architectures ? group.family : group.family + '_' + group.architectures.front();
    const int number = ++counts[name];
    Record record{.label = number == 1 ? name : fmt::format("{}.{}", name, number),
                  .is_extra = group.is_extra,
                  .sections = group.sections};
    if (platforms.size() == 1) record.label = fmt::format("set{}", number);
    record.sections["python"] = style.names_pythons ? write_list("python", group.pythons) : "";
    record.sections["arch"] = !style.names_architectures ? ""
                              : group.architectures.size() == 1
                                  ? write_text("arch", group.architectures.front())
                                  : write_list("arch", group.architectures);
    records.push_back(std::move(record));
  }
  return records;
}

std::string write_records(std::vector<Record> matrix, std::vector<Record> release,
                          const std::string& source) {
  std::vector<Record*> all;
  for (std::vector<Record>* list : {&matrix, &release}) {
    for (Record& record : *list) all.push_back(&record);
  }
  std::string text;
  for (const std::string key : section_keys) {
    const std::string shared = shared_value(matrix, key);
    drop_repetition(all, key, shared);
    text += shared + (key == section_keys.front() ? source : "");
  }
  if (matrix.size() > 1) text += write_list_of("matrix", matrix);
  if (release.empty()) return text;
  return text +
         "# The whole release, for --all-platforms. --arch takes those of its records that are not "
         "`extra`.\n" +
         write_list_of("all_platforms", release);
}

}  // namespace ww::cibuildwheel
