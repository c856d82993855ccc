#include "formats/packaging/requirement.h"

#include <re2/re2.h>
#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include "core/base/text.h"
#include "formats/packaging/version.h"

namespace ww::packaging {
namespace {

// `and` takes the least, and `or` the greatest.
enum class Truth : std::uint8_t { no, unknown, yes };

// Judges a marker's tests of `extra`, and writes it again without those that pip would judge otherwise.
class MarkerReader {
 public:
  MarkerReader(std::string marker, const std::vector<std::string>& extras)
      : marker_(std::move(marker)), extras_(extras) {}

  Truth read_or() {
    Truth truth = read_and();
    while (copy(R"(or\b)")) truth = std::max(truth, read_and());
    return truth;
  }

  bool names_extra() const { return names_extra_; }
  std::string rewritten() const { return written_ + std::string(rest_.data(), rest_.size()); }

 private:
  bool copy(const std::string& pattern) {
    std::string text;
    const bool found = RE2::Consume(&rest_, R"((\s*)" + pattern + ")", &text);
    written_ += text;
    return found;
  }

  Truth read_and() {
    Truth truth = read_test();
    while (copy(R"(and\b)")) truth = std::min(truth, read_test());
    return truth;
  }

  Truth read_test() {
    if (copy(R"(\()")) {
      const Truth inside = read_or();
      copy(R"(\))");
      return inside;
    }
    static const RE2 test(
        R"((("[^"]*"|'[^']*'|[\w.]+)\s*([<>=!~]+|not\s+in\b|in\b)\s*("[^"]*"|'[^']*'|[\w.]+)))");
    std::array<std::string, 4> parts;
    auto& [whole, left, relation, right] = parts;
    if (!copy("") || !RE2::Consume(&rest_, test, &whole, &left, &relation, &right)) return Truth::unknown;
    const std::string& value = left == "extra" ? right : left;
    if ((left != "extra" && right != "extra") || (relation != "==" && relation != "!=") || value.size() < 2) {
      written_ += contains(whole, "\"") ? whole : replace_all(whole, "'", "\"");
      return Truth::unknown;
    }
    names_extra_ = true;
    const std::string name = value.substr(1, value.size() - 2);
    const bool is_chosen =
        std::ranges::count(extras_, normalize_project_name(name), normalize_project_name) > 0;
    written_ += is_chosen ? "os_name " + relation + R"( "posix")" : "extra " + relation + " \"" + name + '"';
    return is_chosen == (relation == "==") ? Truth::yes : Truth::no;
  }

  std::string marker_;
  re2::StringPiece rest_{marker_};
  const std::vector<std::string>& extras_;
  std::string written_;
  bool names_extra_ = false;
};

}  // namespace

std::string normalize_project_name(std::string_view name) {
  std::string normal;
  for (const char letter : to_lower(name)) {
    if (!contains("-_.", {&letter, 1})) {
      normal += letter;
    } else if (!normal.ends_with('-')) {
      normal += '-';
    }
  }
  return normal;
}

std::string required_name(std::string_view requirement) {
  requirement = trim(requirement);
  return normalize_project_name(requirement.substr(0, requirement.find_first_of(" \t=<>!~;[(@")));
}

std::vector<std::string> required_extras(std::string_view requirement) {
  std::string listed;
  RE2::PartialMatch({requirement.data(), requirement.size()}, R"(^[^;\[]*\[([^\]]*)\])", &listed);
  std::vector<std::string> extras;
  for (const std::string& extra : split(listed, ',')) extras.emplace_back(trim(extra));
  return extras;
}

bool admits(const std::string& requirement, const std::string& version) {
  std::string specifiers;
  RE2::PartialMatch(requirement, R"(^[^;<>=!~]*([<>=!~][^;)]*))", &specifiers);
  return satisfies(Version::parse(version).value_or(Version{}), specifiers);
}

std::vector<std::string> with_extras(const std::vector<std::string>& requirements,
                                     const std::vector<std::string>& extras) {
  std::vector<std::string> applying;
  for (const std::string& requirement : requirements) {
    // A URL may hold a semicolon too, but not after a space.
    const std::size_t end = requirement.find(requirement.find('@') < requirement.find(';') ? " ;" : ";");
    const std::size_t start = std::min(requirement.find(';', end), requirement.size() - 1) + 1;
    const auto judge = [&](const std::vector<std::string>& chosen) {
      MarkerReader marker(requirement.substr(start), chosen);
      const Truth truth = marker.read_or();
      return std::pair(
          truth, marker.names_extra() ? requirement.substr(0, start) + marker.rewritten() : requirement);
    };
    // pip tries each extra alone. Where that agrees, locks hold the spelling for all of them at once.
    const auto at_once = judge(extras);
    auto best = extras.empty() ? at_once : judge({extras.front()});
    for (const std::string& extra : extras) best = std::max(best, judge({extra}));
    if (best.first != Truth::no)
      applying.push_back(best.first == at_once.first ? at_once.second : best.second);
  }
  return applying;
}

std::vector<std::string> with_own_extras(const std::string& name,
                                         const std::vector<std::string>& requirements,
                                         const std::vector<std::string>& extras) {
  std::vector<std::string> needed;
  std::set<std::string> followed;
  // `conditions` are those under which the extras were asked for.
  const std::function<void(const std::vector<std::string>&, const std::string&)> add =
      [&](const std::vector<std::string>& chosen, const std::string& conditions) {
        for (const std::string& line : with_extras(requirements, chosen)) {
          const auto [spec, marker] = split_once(line, ";").value_or(std::pair(std::string_view(line), ""));
          const std::string both = conditions.empty() || trim(marker).empty()
                                       ? conditions + std::string(trim(marker))
                                       : '(' + conditions + ") and (" + std::string(trim(marker)) + ')';
          if (name.empty() || required_name(line) != normalize_project_name(name)) {
            const std::string whole = conditions.empty() ? line : std::string(trim(spec)) + "; " + both;
            if (followed.empty() || std::ranges::count(needed, whole) == 0) needed.push_back(whole);
          } else if (const auto list = split_once(spec, "["); list && followed.insert(line).second) {
            std::vector<std::string> more = split(list->second.substr(0, list->second.find(']')), ',');
            for (std::string& extra : more) extra = trim(extra);
            add(more, both);
          }
        }
      };
  add(extras, "");
  return needed;
}

}  // namespace ww::packaging
