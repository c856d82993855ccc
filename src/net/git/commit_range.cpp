#include "net/git/commit_range.h"

#include "core/base/text.h"

namespace ww::git {

std::optional<std::vector<Commit>> commits_between(const Reader& repository, const std::string& earlier,
                                                   const std::string& later) {
  const std::optional<std::string> listing =
      repository.try_read({"log", "-z", "--topo-order", "--no-show-signature", "--encoding=UTF-8",
                           "--format=%H %P%n%an%n%ae%n%s", "--end-of-options", later, '^' + earlier, "--"});
  if (!listing) return std::nullopt;
  constexpr std::size_t longest_field = 100;
  std::vector<Commit> commits;
  for (const std::string& record : split_records(*listing)) {
    std::vector<std::string> fields = split(record, '\n');
    fields.resize(4);
    const std::vector<std::string> ids = split(trim(fields[0]), ' ');
    commits.push_back({.id = ids.at(0),
                       .parents = {ids.begin() + 1, ids.end()},
                       .subject = fields[3].substr(0, longest_field),
                       .author = fields[1].substr(0, longest_field),
                       .author_email = fields[2].substr(0, longest_field)});
  }
  return commits;
}

}  // namespace ww::git
