#include "formats/wheel/policy.h"

#include <fmt/core.h>

#include <limits>

#include "core/base/text.h"
#include "formats/wheel/embedded.h"

namespace ww::wheel {
namespace {

struct Row {
  std::string kind;
  Libc libc = Libc::glibc;
  unsigned minor = 0;
  std::vector<std::string> architectures;
  std::vector<std::string> values;

  bool is_for(std::string_view architecture) const {
    const auto lists = [&](const std::string& name) { return contains(architectures, name); };
    return lists(std::string(architecture)) || (lists("all") && !lists(fmt::format("-{}", architecture)));
  }
};

void append_expanded(const std::string& value, std::vector<std::string>& values) {
  const auto range = split_once(value, "..");
  if (!range) {
    values.push_back(value);
    return;
  }
  const std::string_view stem = range->first.substr(0, range->first.rfind('.') + 1);
  const std::uint64_t last = parse_unsigned(range->second).value_or(0);
  for (std::uint64_t i = parse_unsigned(range->first.substr(stem.size())).value_or(0); i <= last; ++i) {
    values.push_back(fmt::format("{}{}", stem, i));
  }
}

std::vector<Row> read_rows() {
  std::vector<Row> rows;
  for (const std::string& line : split_lines(embedded_files().at("policy.txt"))) {
    if (line.empty() || line.starts_with('#')) continue;
    std::vector<std::string> words = split(line, ' ');
    std::erase(words, "");
    const auto minor = parse_unsigned(words.at(1).substr(2)).value_or(std::numeric_limits<unsigned>::max());
    Row row{.kind = words.at(0),
            .libc = words.at(1).starts_with("2_") ? Libc::glibc : Libc::musl,
            .minor = static_cast<unsigned>(minor),
            .architectures = split(words.at(2), ',')};
    for (std::size_t i = 3; i < words.size(); ++i) append_expanded(words[i], row.values);
    rows.push_back(std::move(row));
  }
  return rows;
}

void apply(const Row& row, Level& level) {
  if (level.minor >= row.minor) {
    if (row.kind == "library") level.libraries.insert(row.values.begin(), row.values.end());
    if (row.kind == "version") level.versions.insert(row.values.begin(), row.values.end());
  } else if (row.kind == "banned") {
    level.banned_symbols[row.values.front()].insert(row.values.begin() + 1, row.values.end());
  }
}

}  // namespace

std::optional<Libc> libc_of(const elf::Summary& file) {
  if (!file.interpreter.empty()) {
    return base_name(file.interpreter).starts_with("ld-musl-") ? Libc::musl : Libc::glibc;
  }
  for (const std::string& library : file.needed) {
    if (library == "libc.so" || library.starts_with("libc.musl-") || library.starts_with("ld-musl-")) {
      return Libc::musl;
    }
    if (library == "libc.so.6" || library == "libm.so.6" || is_loader(library)) return Libc::glibc;
  }
  return std::nullopt;
}

bool is_loader(std::string_view library) {
  const std::string name = base_name(library);
  return name.starts_with("ld-linux") || name.starts_with("ld64.so.") || name.starts_with("ld-musl-");
}

bool is_libpython(std::string_view library) {
  const std::string name = base_name(library);
  return matches_glob("libpython[23].so*", name) || matches_glob("libpython[23].[0-9]*.so*", name);
}

Policy Policy::of(Libc libc, std::string_view architecture) {
  static const std::vector<Row> rows = read_rows();
  Policy policy{.libc = libc, .architecture = std::string(architecture)};
  for (const Row& row : rows) {
    if (row.libc != libc || !row.is_for(architecture)) continue;
    if (row.kind == "level") {
      policy.levels.push_back(
          {.minor = row.minor, .name = level_name(libc, row.minor), .alias = join(row.values, "")});
    }
    for (Level& level : policy.levels) apply(row, level);
  }
  return policy;
}

bool Policy::governs(std::string_view version) const {
  if (levels.empty()) return false;
  const std::string family = fmt::format("{}_", version.substr(0, version.find('_')));
  const auto found = levels.back().versions.lower_bound(family);
  return found != levels.back().versions.end() && found->starts_with(family);
}

std::optional<std::size_t> Policy::find_level(unsigned minor) const {
  for (std::size_t i = 0; i < levels.size(); ++i) {
    if (levels[i].minor == minor) return i;
  }
  return std::nullopt;
}

std::string Policy::tag(std::size_t level) const {
  return fmt::format("{}_{}", level < levels.size() ? levels[level].name : "linux", architecture);
}

std::vector<std::string> Policy::spellings(std::size_t level) const {
  const std::string& alias = levels.at(level).alias;
  if (alias.empty()) return {tag(level)};
  return {fmt::format("{}_{}", alias, architecture), tag(level)};
}

}  // namespace ww::wheel
