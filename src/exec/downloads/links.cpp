#include "exec/downloads/links.h"

#include <re2/re2.h>

#include <vector>

#include "core/base/text.h"

namespace ww::downloads {

std::string links_for_script(const std::string& header,
                             const std::function<std::optional<std::string>(const std::string&)>& rename) {
  // A link is <URL>, and then its parameters as far as a comma outside quotes.
  static const RE2 link(R"(<([^>]*)>((?:"[^"]*"|[^,"])*))", RE2::Latin1);
  static const RE2 is_paging(R"((?i)\brel\s*=\s*("[^"]*)?\b(next|prev|previous|first|last)\b)", RE2::Latin1);
  std::vector<std::string> links;
  std::string target;
  std::string parameters;
  for (re2::StringPiece rest(header); RE2::FindAndConsume(&rest, link, &target, &parameters);) {
    const std::optional<std::string> url = rename(target);
    if (url && (!contains(*url, "?") || RE2::PartialMatch(parameters, is_paging)))
      links.push_back('<' + *url + '>' + parameters);
  }
  return join(links, ", ");
}

}  // namespace ww::downloads
