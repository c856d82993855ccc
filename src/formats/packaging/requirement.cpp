#include "formats/packaging/requirement.h"

#include <re2/re2.h>
#include <algorithm>
#include <array>
#include <functional>
#include <map>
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
    const bool is_chosen = contains(extras_, normalize_project_name(name), normalize_project_name);
    written_ += is_chosen ? "os_name " + relation + R"( "posix")" : "extra " + relation + " \"" + name + '"';
    return is_chosen == (relation == "==") ? Truth::yes : Truth::no;
  }

  std::string marker_;
  re2::StringPiece rest_{marker_};
  const std::vector<std::string>& extras_;
  std::string written_;
  bool names_extra_ = false;
};

// The text before the semicolon that begins the marker, and the text after it.
std::pair<std::string_view, std::string_view> split_off_marker(std::string_view requirement) {
  std::size_t end = requirement.find(';');
  // A URL may hold a semicolon too, but none after a space. Every marker holds a quoted string.
  if (requirement.find('@') < end) {
    const std::size_t spaced = requirement.find(" ;");
    if (spaced != std::string_view::npos) end = spaced + 1;
    if (requirement.find_first_of("'\"", end) == std::string_view::npos) end = std::string_view::npos;
  }
  return {requirement.substr(0, end), end == std::string_view::npos ? "" : requirement.substr(end + 1)};
}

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

Requirement::Requirement(std::string_view text) {
  static const RE2 named_url(R"([^@]*@\s*(.*))", RE2::Latin1);
  static const RE2 named_versions(R"(^[^<>=!~]*([<>=!~][^)]*))", RE2::Latin1);
  static const RE2 brackets(R"(\[([^\]]*)\])", RE2::Latin1);
  const auto [before_marker, after] = split_off_marker(text);
  const std::string wanted(trim(before_marker));
  marker = trim(after);
  project = normalize_project_name(wanted.substr(0, wanted.find_first_of(" \t=<>!~[(@")));
  if (!RE2::FullMatch(wanted, named_url, &url)) RE2::PartialMatch(wanted, named_versions, &specifiers);
  specifiers = std::string(trim(specifiers));
  std::string listed;
  RE2::PartialMatch(wanted, brackets, &listed);
  for (const std::string& extra : split(listed, ',')) extras.emplace_back(trim(extra));
}

bool Requirement::admits(const std::string& version) const {
  return satisfies(Version::parse(version).value_or(Version{}), specifiers);
}

std::vector<std::string> with_extras(const std::vector<std::string>& requirements,
                                     const std::vector<std::string>& extras) {
  std::vector<std::string> applying;
  for (const std::string& requirement : requirements) {
    const std::size_t start = requirement.size() - split_off_marker(requirement).second.size();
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
  using Markers = std::set<std::string>;
  std::multimap<std::string, Markers> followed;  // each line, with the markers on the way to it
  // `conditions` are those under which the extras were asked for. `markers` are the same, one by one.
  const std::function<void(const std::vector<std::string>&, const std::string&, const Markers&)> add =
      [&](const std::vector<std::string>& chosen, const std::string& conditions, const Markers& markers) {
        for (const std::string& line : with_extras(requirements, chosen)) {
          const Requirement parts(line);
          const std::string both = conditions.empty() || parts.marker.empty()
                                       ? conditions + parts.marker
                                       : '(' + conditions + ") and (" + parts.marker + ')';
          if (name.empty() || parts.project != normalize_project_name(name)) {
            const std::string wanted(trim(split_off_marker(line).first));
            const std::string separator = parts.url.empty() ? "; " : " ; ";
            const std::string whole = conditions.empty() ? line : wanted + separator + both;
            if (followed.empty() || !contains(needed, whole)) needed.push_back(whole);
            continue;
          }
          Markers all = markers;
          all.insert(parts.marker);
          // A line is followed again only if this way to it may be open where the earlier ones are not.
          const auto covers = [&](const auto& way) {
            return way.first == line && std::ranges::includes(all, way.second);
          };
          if (parts.extras.empty() || std::ranges::any_of(followed, covers)) continue;
          followed.emplace(line, all);
          add(parts.extras, both, all);
        }
      };
  add(extras, "", {});
  return needed;
}

}  // namespace ww::packaging
