#include "formats/wheel/wheel_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "formats/wheel/lfs.h"

namespace ww::wheel {
namespace {

constexpr std::string_view rebuild_hint = "build the wheel again with a standard build backend";

fs::path existing_file(const fs::path& path) {
  std::error_code error;
  if (fs::is_regular_file(path, error)) return path;
  throw Error(Fault::input,
              fmt::format("cannot read {}: {}", path.native(), error ? error.message() : "not a file"));
}

std::string find_dist_info(const std::vector<zip::Member>& members) {
  std::set<std::string> folders;
  for (const zip::Member& member : members) {
    const std::string top = member.name.substr(0, member.name.find('/'));
    if (top != member.name && top.ends_with(".dist-info")) folders.insert(top);
  }
  if (folders.size() == 1) return *folders.begin();
  throw Error(Fault::input, fmt::format("it has {} .dist-info folders, and a wheel has one", folders.size()),
              std::string(rebuild_hint));
}

std::string url_safe_base64(const Digest& digest) {
  const std::string padded = to_base64(digest.raw());
  return replace_all(replace_all(replace_all(padded, "+", "-"), "/", "_"), "=", "");
}

// Removes one row from `text`. Fields after the third are dropped.
RecordRow take_row(std::string_view& text) {
  std::array<std::string, 4> fields;
  std::size_t column = 0;
  bool quoted = false;
  for (char previous = '\0'; !text.empty(); text.remove_prefix(1)) {
    const char letter = text.front();
    if (letter == '"' && (quoted || previous == '"' || fields.at(column).empty())) {
      if (!quoted && previous == '"') fields.at(column) += '"';
      quoted = !quoted;
    } else if (!quoted && (letter == '\n' || letter == '\r')) {
      text.remove_prefix(1);
      break;
    } else if (!quoted && letter == ',') {
      column = std::min(column + 1, fields.size() - 1);
    } else {
      fields.at(column) += letter;
    }
    previous = letter;
  }
  return {.path = std::move(fields[0]), .hash = std::move(fields[1]), .size = std::move(fields[2])};
}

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

WheelFile::WheelFile(const fs::path& path)
    : filename_(path.filename()),
      name_(WheelName::parse(existing_file(path).filename().native())),
      file_(path),
      members_(zip::read_members(file_.bytes())),
      dist_info_(find_dist_info(members_)) {
  for (const std::string_view required : {"METADATA", "WHEEL"}) read_info(required);
}

const zip::Member* WheelFile::find(std::string_view member) const {
  const auto found = std::ranges::lower_bound(members_, member, {}, &zip::Member::name);
  return found != members_.end() && found->name == member ? &*found : nullptr;
}

std::size_t WheelFile::index_of(const zip::Member& member) const {
  return static_cast<std::size_t>(&member - members_.data());
}

std::string WheelFile::info_path(std::string_view file) const {
  return fmt::format("{}/{}", dist_info_, file);
}

std::string WheelFile::read_info(std::string_view file) const {
  const zip::Member* member = find(info_path(file));
  if (member == nullptr) throw Error(Fault::input, "it lacks " + info_path(file), std::string(rebuild_hint));
  if (member->size > zip::Buffer::largest_in_memory) {
    throw Error(Fault::input,
                fmt::format("{} is {}, which is too large", member->name, format_size(member->size)),
                std::string(rebuild_hint));
  }
  return std::string(member->read().view());
}

RecordRow RecordRow::of(std::string path, const Digest& digest, std::uint64_t size) {
  return {.path = std::move(path), .hash = "sha256=" + url_safe_base64(digest), .size = std::to_string(size)};
}

std::string RecordRow::to_csv() const {
  if (path.find_first_of(",\"") == std::string::npos) return fmt::format("{},{},{}\n", path, hash, size);
  return fmt::format("\"{}\",{},{}\n", replace_all(path, "\"", "\"\""), hash, size);
}

void for_each_record_row(std::string_view text, const std::function<void(const RecordRow&)>& visit) {
  while (!text.empty()) {
    const RecordRow row = take_row(text);
    if (!row.path.empty()) visit(row);
  }
}

bool Binary::is_extension() const {
  return matches_any(member, {"*.cpython-*.so", "*.pypy*-*.so", "*.graalpy*-*.so"}) ||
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
