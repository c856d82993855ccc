#include "app/cibuildwheel/files.h"

#include <re2/re2.h>

#include "core/base/error.h"
#include "core/base/folder.h"
#include "formats/archive/reader.h"
#include "formats/yaml/document.h"
#include "net/git/checkout.h"

namespace ww::cibuildwheel {
namespace {

bool may_hold_settings(const fs::path& path) {
  static const std::set<std::string> endings{".toml", ".cfg", ".yml", ".yaml"};
  return endings.contains(path.extension()) || path.filename() == "setup.py" || path.filename() == "PKG-INFO";
}

}  // namespace

Files::Files(fs::path project, const Environment& host)
    : project_(std::move(project)), source_(project_), is_folder_(fs::is_directory(project_)) {
  if (is_folder_) {
    const fs::path inside = fs::relative(project_);
    const bool is_below = !inside.empty() && inside != "." && *inside.begin() != "..";
    if (const auto top = is_below ? git::top_of_checkout(".") : std::nullopt;
        (top && top == git::top_of_checkout_tracking(project_)) || (is_below && reaches_above(host))) {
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

Files Files::seen_from(const fs::path& folder) const {
  Files files = *this;
  const fs::path inside = is_folder_ && !folder.empty() ? fs::relative(project_, folder) : fs::path();
  if (inside.empty() || *inside.begin() == "..") return files;
  files.source_ = inside == "." ? project_ : fs::proximate(folder);
  files.subdir_ = inside == "." ? "" : inside;
  return files;
}

bool Files::reaches_above(const Environment& host) const {
  static const RE2 named(R"(\{project\}/([\w./-]+))");
  std::string settings = read("pyproject.toml").value_or("");
  for (const auto& [name, value] : host) settings += name.starts_with("CIBW_") ? '\n' + value : "";
  re2::StringPiece rest(settings);
  std::error_code absent;
  for (std::string path; RE2::FindAndConsume(&rest, named, &path);) {
    if (fs::exists(path, absent) && !fs::exists(project_ / path, absent)) return true;
  }
  return false;
}

void Files::read_archive() {
  constexpr std::size_t largest_file = std::size_t{1} << 20U;
  std::size_t room = std::size_t{256} << 20U;
  std::set<std::string> tops;
  archive::Reader reader(project_, {}, Cancellation::never());
  while (const auto entry = reader.next()) {
    for (fs::path path = entry->path; path.has_relative_path() && paths_.insert(path).second;)
      path = path.parent_path();
    if (entry->kind != archive::ArchiveEntry::Kind::file) continue;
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

bool Files::has_in_source(const std::string& name) const {
  const fs::path relative = fs::path(name).lexically_normal();
  if (relative.empty() || relative.is_absolute() || *relative.begin() == "..") return false;
  std::error_code unreadable;
  return is_folder_ ? fs::is_regular_file(source_ / relative, unreadable) : !lacks(relative);
}

std::optional<std::string> Files::read_in_source(const std::string& name) const {
  if (!has_in_source(name)) return std::nullopt;
  const fs::path relative = fs::path(name).lexically_normal();
  if (is_folder_) return yaml::read_text(source_ / relative);
  const auto found = archived_.find(top_ + relative.string());
  return found == archived_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> Files::list(const std::string& folder) const {
  std::vector<std::string> paths;
  std::error_code absent;
  if (is_folder_ && fs::is_directory(source_ / folder, absent)) {
    for (const std::string& name : list_folder(source_ / folder)) paths.push_back(fs::path(folder) / name);
  }
  for (const std::string& path : paths_) {
    if (fs::path(path).parent_path() == top_ + folder) paths.push_back(path.substr(top_.size()));
  }
  return paths;
}

bool Files::lacks(const std::string& name) const {
  const fs::path path = (fs::path(top_) / name / "").lexically_normal().parent_path();
  return !is_folder_ && !paths_.contains(path);
}

std::optional<std::string> Files::first_lacking(const std::string& commands, bool is_test) const {
  // A command may have made what a later one names.
  static const RE2 makes_files(R"(\b(curl|wget|git|tar|unzip|cp|mv|ln|mkdir|cd [^"{])\b|>)");
  static const RE2 script(
      R"((?:^|[\s"'])(?:\{project\}/|\{package\}/|/project/)?([\w.][\w./-]*\.(?:sh|py|txt))\b)");
  static const RE2 tested(R"((?:^|[\s"'])(?:\{project\}|\{package\}|/project)/([\w./-]+)(?:$|[\s"':]))");
  re2::StringPiece maker;
  const bool has_maker = makes_files.Match(commands, 0, commands.size(), RE2::UNANCHORED, &maker, 1);
  const std::string head =
      has_maker ? commands.substr(0, static_cast<std::size_t>(maker.data() - commands.data())) : commands;
  for (const RE2* pattern : {&script, is_test ? &tested : &script}) {
    re2::StringPiece rest(head);
    for (std::string path; RE2::FindAndConsume(&rest, *pattern, &path);) {
      if (lacks(path)) return path;
    }
  }
  return std::nullopt;
}

}  // namespace ww::cibuildwheel
