// Lets test_packaging.py put questions to src/formats/packaging: one a line, with tabs between its words.
#include <iostream>

#include "core/base/text.h"
#include "formats/packaging/requirement.h"
#include "formats/packaging/version.h"

namespace {

std::string answer(const std::vector<std::string>& words) {
  using ww::packaging::Version;
  const std::string& question = words.at(0);
  if (question == "parts") {
    const ww::packaging::Requirement parts(words.at(1));
    return ww::join({parts.project, ww::join(parts.extras, ","), parts.specifiers, parts.url, parts.marker},
                    "|");
  }
  if (question == "extras")
    return ww::join(ww::packaging::with_extras({words.at(1)}, ww::split(words.at(2), ',')), "");
  const std::optional<Version> version = Version::parse(words.at(1));
  if (!version) return "invalid";
  if (question == "normal") return version->text();
  if (question == "satisfies") return ww::packaging::satisfies(*version, words.at(2)) ? "True" : "False";
  return version < Version::parse(words.at(2)) ? "True" : "False";
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): the test sees the crash
  for (std::string line; std::getline(std::cin, line);) std::cout << answer(ww::split(line, '\t')) << '\n';
}
