// A Rule says what a line of a build log means. The first rule that matches a line decides.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/file.h"

namespace ww::diagnose {

enum class Role : std::uint8_t {
  cause,
  heading,      // the next line that is not blank is the cause
  consequence,  // a file is missing, perhaps for an earlier error that the build went past
  wrapper,      // a tool gives up, which shows that the error before it was fatal
  harmless,     // never a cause, whatever else it says
  moved_on,     // the build went on, so an error that no wrapper followed was a probe
  succeeded,    // a whole stage ended well, so the build got past every error before it
  captured,     // opens a test's captured output, in which nothing is a cause
  section,      // closes it
};

// Of two causes the higher rank wins, and of equal ones the first.
namespace rank {
constexpr int wrapper = 10;
constexpr int hunch = 15;      // plain words of complaint; of these too the last wins
constexpr int vague = 20;      // says "error", and no tool's format fits
constexpr int exception = 30;  // of these the last wins: Python prints the fatal one last
constexpr int specific = 40;   // from here on a cause outranks those that the build got past
constexpr int missing = 50;
constexpr int compiler = 60;
constexpr int decisive = 80;  // from here on it outranks even an error that a wrapper followed
constexpr int exhausted = 90;
constexpr int user = 100;
}  // namespace rank

struct Rule {
  Role role = Role::cause;
  std::string kind;
  int rank = 0;
  std::string pattern;  // RE2; searched for in the line without its colours, timestamp and indentation
  std::string hint;
};

using Rules = std::vector<Rule>;

extern const Rules built_in_rules;

// A user's rules file. Throws Fault::input with every fault in it.
Rules load_rules(const fs::path& path);

}  // namespace ww::diagnose
