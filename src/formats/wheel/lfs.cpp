#include "formats/wheel/lfs.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "core/base/text.h"

namespace ww::wheel {
namespace {

constexpr std::string_view lfs_cure = "build from a git checkout after `git lfs pull`";

// The format's own limit.
constexpr std::size_t largest_pointer = 1024;

}  // namespace

bool is_lfs_pointer(std::string_view content) {
  if (content.size() > largest_pointer || !content.starts_with("version ")) return false;
  static const RE2 form(R"(version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n(?:ext-.*\n)*)"
                        R"(oid sha256:[0-9a-f]{64}\r?\nsize \d+\s*)");
  return RE2::FullMatch(std::string(content), form);
}

Findings check_lfs_pointers(const std::vector<std::string>& pointers, Severity severity) {
  if (pointers.empty()) return {};
  const std::string message = "it holds Git LFS pointers in place of their files: " + list_some(pointers);
  return {guard_finding("lfs-pointer", pointers.front(), message, lfs_cure, severity)};
}

void refuse_lfs_pointers(const store::Tree& files, const store::Store& store, std::string_view what) {
  std::vector<std::string> pointers;
  for (const auto& [path, entry] : files.entries()) {
    if (entry.is_file() && entry.blob.size <= largest_pointer &&
        is_lfs_pointer(store.read_blob(entry.blob.digest)))
      pointers.push_back(path);
  }
  const Findings findings = check_lfs_pointers(pointers, Severity::error);
  if (findings.empty()) return;
  throw refusal("lfs-pointer", fmt::format("{}: {}", what, findings.front().message), lfs_cure);
}

}  // namespace ww::wheel
