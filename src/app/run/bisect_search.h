// Finds the first bad one among commits or upgrades. It knows nothing of either, and runs nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace ww::run {

enum class Verdict : std::uint8_t {
  good,
  bad,
  unclear,  // it fails for another cause
};

class BisectSearch {
 public:
  // `parents` lists those of each candidate, which all come after it. The first candidate is bad, and
  // whatever is no candidate is good.
  explicit BisectSearch(std::vector<std::vector<std::size_t>> parents);

  // Nothing once no probe could tell more.
  std::optional<std::size_t> next_probe() const;
  void tell(std::size_t probed, Verdict verdict);
  // Those that may still be the first bad one. The earliest that is known to be bad comes first.
  const std::vector<std::size_t>& suspects() const { return suspects_; }

 private:
  // For each suspect, how many suspects are among its ancestors and itself.
  std::vector<std::size_t> count_ancestors() const;
  // How many ancestors of a merge are not also those of its first parent.
  std::size_t count_merged(std::size_t candidate) const;

  std::vector<std::vector<std::size_t>> parents_;  // a suspect's are all suspects
  std::vector<std::size_t> suspects_;
  std::vector<bool> is_unclear_;
};

}  // namespace ww::run
