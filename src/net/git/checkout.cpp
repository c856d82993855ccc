#include "net/git/checkout.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/lists.h"
#include "core/base/parallel.h"
#include "core/base/text.h"

namespace ww::git {
namespace {

bool is_ours(const fs::path& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && status.st_uid == ::geteuid();
}

}  // namespace

bool is_top_of_checkout(const fs::path& folder) {
  std::error_code unreadable;
  return fs::exists(folder / ".git", unreadable);
}

std::optional<fs::path> top_of_checkout(const fs::path& folder) {
  fs::path top = fs::canonical(folder);
  while (!is_top_of_checkout(top) && top.has_relative_path()) top = top.parent_path();
  return is_top_of_checkout(top) ? std::optional(top) : std::nullopt;
}

std::optional<fs::path> top_of_checkout_tracking(const fs::path& folder) {
  std::optional<fs::path> top = top_of_checkout(folder);
  if (!top || is_top_of_checkout(folder)) return top;
  const Checkout checkout(folder, Cancellation::never());
  return checkout.try_read({"ls-tree", "HEAD"}).value_or("").empty() ? std::nullopt : top;
}

std::vector<std::string> rule_files_above(const fs::path& top, const std::string& inside) {
  std::vector<std::string> files;
  fs::path folder;
  for (const fs::path& part : fs::path(inside)) {
    for (const char* name : {".gitattributes", ".gitignore"}) {
      std::error_code unreadable;
      if (fs::is_regular_file(fs::symlink_status(top / folder / name, unreadable)))
        files.push_back(folder / name);
    }
    folder /= part;
  }
  return files;
}

ProcessSpec Checkout::command(const Arguments& arguments) const {
  // A CI agent often builds a checkout that another user owns, whose settings must not start a program.
  Arguments all{"-c", "safe.directory=*", "-c", "core.fsmonitor=false", "-C", folder_};
  append(all, arguments);
  return git_process(all, cancel_);
}

void Checkout::fail(std::string_view complaint) const {
  throw Error(Fault::surroundings, fmt::format("git cannot read {}: {}", folder_.native(), complaint));
}

std::optional<Head> Checkout::head() const {
  const std::string line = try_read({"log", "-1", "--no-show-signature", "--format=%H %s"}).value_or("");
  const auto parts = split_once(line, " ");
  if (!parts) return std::nullopt;
  return Head{.commit = std::string(parts->first), .subject = std::string(parts->second)};
}

std::vector<std::string> Checkout::changed_files() const {
  const fs::path top = top_of_checkout(folder_).value_or(folder_);
  Arguments arguments;
  if (!is_ours(top / ".git")) {
    // To compare a file, git would run that user's filter on it.
    const auto filters = try_read({"config", "-z", "--name-only", "--get-regexp", R"(^filter\.)"});
    for (const std::string& name : split_records(filters.value_or(""))) {
      if (contains(name, "=")) fail("the name of one of its filters holds '='");
      arguments.insert(arguments.end(), {"-c", name + "="});
    }
  }
  arguments.insert(arguments.end(), {"status", "--porcelain", "-z", "--untracked-files=no", "--no-renames",
                                     "--ignore-submodules=dirty", "--", "."});
  const fs::path inside = fs::canonical(folder_).lexically_relative(top);
  std::vector<std::string> paths = split_records(read(arguments));
  // "XY path", from the top.
  for (std::string& path : paths) path = fs::path(path.substr(3)).lexically_relative(inside);
  return paths;
}

bool Checkout::has_unignored_files() const {
  return !try_read({"ls-files", "--cached", "--others", "--exclude-standard"}).value_or("").empty();
}

History Checkout::history(const std::string& commit) const {
  History history{.commit = commit, .checkout = folder_};
  std::string staged;
  // Every run asks these, so they share the cores.
  const std::vector<std::function<void()>> questions{
      [&] { staged = read({"ls-files", "-z", "--stage"}); },
      [&] { history.branch = try_read({"symbolic-ref", "--quiet", "HEAD"}).value_or(""); },
      [&] { history.short_id_size = try_read({"rev-parse", "--short", "HEAD"}).value_or("0000000").size(); },
      [&] {
        const fs::path own = folder_ / ".git";
        const bool is_plain = fs::is_directory(own) && !fs::exists(own / "commondir");
        history.shallow =
            read_file_if_present(is_plain ? own / "shallow"
                                          : folder_ / read({"rev-parse", "--git-path", "shallow"}))
                .value_or("");
      }};
  parallel_for(questions.size(), 3, [&](std::size_t number) { questions[number](); });
  // "mode object stage<tab>path".
  for (const std::string& record : split_records(staged)) {
    const std::size_t tab = record.find('\t');
    const std::vector<std::string> fields = split(record.substr(0, tab), ' ');
    history.index.push_back({.mode = fields.at(0),
                             .id = fields.at(1),
                             .stage = static_cast<unsigned>(parse_unsigned(fields.at(2)).value_or(0)),
                             .path = record.substr(tab + 1)});
  }
  return history;
}

}  // namespace ww::git
