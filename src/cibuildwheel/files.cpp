#include "cibuildwheel/files.h"

#include <set>

#include "archive/reader.h"
#include "base/error.h"
#include "git/checkout.h"
#include "yaml/document.h"

namespace ww::cibuildwheel {
namespace {

bool may_hold_settings(const fs::path& path) {
  static const std::set<std::string> endings{".toml", ".cfg", ".txt", ".in"};
  return endings.contains(path.extension()) || path.filename() == "setup.py" || path.filename() == "PKG-INFO";
}

}  // namespace

Files::Files(fs::path project)
    : project_(std::move(project)), source_(project_), is_folder_(fs::is_directory(project_)) {
  if (is_folder_) {
    const fs::path inside = fs::relative(project_);
    const bool is_below = !inside.empty() && inside != "." && *inside.begin() != "..";
    if (const auto top = is_below ? git::top_of_checkout(".") : std::nullopt;
        top && top == git::top_of_checkout_tracking(project_)) {
      source_ = ".";
      subdir_ = inside;
    }
    return;
  }
  try {
    read_archive();
  } catch (const Error& error) {
    throw Error(Fault::input, project_.string() + ": " + error.message(), error.hint());
  }
}

void Files::read_archive() {
  constexpr std::size_t largest_file = std::size_t{1} << 20U;
  std::size_t room = std::size_t{256} << 20U;
  std::set<std::string> tops;
  archive::Reader reader(project_, {}, Cancellation::never());
  while (const auto entry = reader.next()) {
    if (entry->kind != archive::Entry::Kind::file) continue;
    tops.insert(entry->path.substr(0, entry->path.find('/') + 1));
    if (!may_hold_settings(entry->path)) continue;
    std::string content;
    reader.read_into([&](std::string_view piece) {
      if (content.size() <= largest_file) content += piece;
    });
    if (content.size() > std::min(largest_file, room)) continue;
    room -= content.size();
    archived_[entry->path] = std::move(content);
  }
  if (tops.size() == 1) top_ = *tops.begin();
}

std::optional<std::string> Files::read(const std::string& name) const {
  return read_in_source(fs::path(subdir_) / name);
}

std::optional<std::string> Files::read_in_source(const std::string& name) const {
  const fs::path relative = fs::path(name).lexically_normal();
  if (relative.empty() || relative.is_absolute() || *relative.begin() == "..") return std::nullopt;
  if (is_folder_) {
    std::error_code unreadable;
    if (!fs::is_regular_file(source_ / relative, unreadable)) return std::nullopt;
    return yaml::read_text(source_ / relative);
  }
  const auto found = archived_.find(top_ + relative.string());
  return found == archived_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace ww::cibuildwheel
