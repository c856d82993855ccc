#include "formats/wheel/contents.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "formats/wheel/lfs.h"

namespace ww::wheel {
namespace {

struct Reading {
  Digest digest;
  std::optional<elf::Summary> elf;
  bool is_lfs_pointer = false;
};

std::optional<elf::Summary> summarize_if_loadable(std::string_view content) {
  if (!elf::has_magic(content)) return std::nullopt;
  const elf::Header header = elf::Header::parse(content);
  if (!header.is_loadable()) return std::nullopt;
  return header.architecture() != nullptr ? elf::summarize(content) : elf::Summary{};
}

Reading read_member(const zip::Member& member) {
  if (member.size > zip::Buffer::largest_in_memory && !elf::has_magic(member.peek(4)))
    return {.digest = member.digest()};
  const zip::Buffer content = member.read();
  return {.digest = Digest::of(content.view()),
          .elf = with_context(member.name, [&] { return summarize_if_loadable(content.view()); }),
          .is_lfs_pointer = is_lfs_pointer(content.view())};
}

}  // namespace

bool Binary::is_extension() const {
  return matches_glob("*.cpython-*.so", member) || matches_glob("*.pypy*-*.so", member) ||
         matches_glob("*.abi3*.so", fs::path(member).filename());
}

std::string Binary::title() const {
  return origin.empty() ? member : fmt::format("{} (from {})", member, origin);
}

Contents read_contents(const WheelFile& wheel, unsigned threads) {
  const std::vector<zip::Member>& members = wheel.members();
  // The largest start first, so that the threads finish together.
  std::vector<std::size_t> order(members.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return members[i].size; });
  std::vector<Reading> readings(members.size());
  parallel_for(order.size(), threads,
               [&](std::size_t i) { readings[order[i]] = read_member(members[order[i]]); });

  Contents contents;
  for (std::size_t i = 0; i < members.size(); ++i) {
    auto& [digest, summary, is_pointer] = readings[i];
    contents.digests.push_back(digest);
    if (is_pointer) contents.lfs_pointers.push_back(members[i].name);
    if (summary) contents.binaries.push_back({members[i].name, std::move(*summary), digest});
  }
  return contents;
}

}  // namespace ww::wheel
