#include "git/commit_range.h"

#include "base/text.h"

namespace ww::git {

std::optional<std::vector<Commit>> commits_between(const Reader& repository, const std::string& earlier,
                                                   const std::string& later) {
  const std::optional<std::string> listing =
      repository.try_read({"log", "-z", "--topo-order", "--no-show-signature", "--encoding=UTF-8",
                           "--format=%H %P%n%s", "--end-of-options", later, '^' + earlier, "--"});
  if (!listing) return std::nullopt;
  std::vector<Commit> commits;
  for (const std::string& record : split_records(*listing)) {
    const std::size_t end = record.find('\n');
    const std::vector<std::string> ids = split(trim(std::string_view(record).substr(0, end)), ' ');
    commits.push_back(
        {.id = ids.at(0), .parents = {ids.begin() + 1, ids.end()}, .subject = record.substr(end + 1, 100)});
  }
  return commits;
}

}  // namespace ww::git
