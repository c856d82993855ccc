#include "model/lock/format_1.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "formats/packaging/platform.h"
#include "model/lock/downloads.h"
#include "model/recipe/recipe.h"

namespace ww::lock {
namespace {

// A name may hold any bytes.
template <class... Parts>
bool has_form(const std::string& name, const char* pattern, Parts*... parts) {
  RE2::Options options(RE2::Latin1);
  options.set_dot_nl(true);
  return RE2::FullMatch(name, RE2(pattern, options), parts...);
}

std::optional<Key> download_named(const std::string& name) {
  static constexpr std::array forms{std::pair(Kind::git_refs, "download git ([^ ]+) ?(.*)"),
                                    std::pair(Kind::git_commit, "download commit ([^ ]+) ?(.*)"),
                                    std::pair(Kind::package, "download package ([^ ]+) ?(.*)"),
                                    std::pair(Kind::index, "download index ([^ ]+) ?(.*)"),
                                    std::pair(Kind::download, "download ([^ ]+://[^ ]*) ?(.*)")};
  if (!name.starts_with("download ")) return std::nullopt;
  for (const auto& [kind, form] : forms) {
    if (Key key{.kind = kind}; has_form(name, form, &key.subject, &key.detail)) return key;
  }
  return std::nullopt;
}

// Outages and refused logins were pinned too. They are no answers, so the script is to ask again.
bool is_pinned_fault(const Entry& entry) {
  const int status = PinnedResponse::status_of(entry);
  return entry.asked.empty() && status != 200 && !PinnedRefusal::is(entry);
}

// The first release left the platform out of the name, but both have it in the last line that was asked.
std::optional<Key> requirements_named(const std::string& name, const Entry& entry) {
  constexpr const char* form = R"((?:(\S+)-)?([a-z]+\d+[a-z]*) (.+) requirements((?: with \S+)*)(?: on .+)?)";
  Key key{.kind = Kind::requirements};
  std::string own_wheels;
  std::string tag;
  if (!has_form(name, form, &key.record, &key.python, &key.purpose, &own_wheels) || entry.asked.empty() ||
      !has_form(entry.asked.back(), "for (.+)", &tag))
    return std::nullopt;
  const std::optional<packaging::Platform> platform = packaging::Platform::parse(tag);
  if (!platform) return std::nullopt;
  key.architecture = platform->architecture;
  if (platform->libc == packaging::Libc::musl) key.libc = "musl";
  if (!own_wheels.empty()) key.own_wheels = replace_all(own_wheels, " with ", " ").substr(1);
  return key;
}

std::optional<Key> image_named(const std::string& name) {
  Key key{.kind = Kind::image};
  std::string part;
  if (!has_form(name, R"(image (.+) (\S*) (\S+))", &key.subject, &key.architecture, &part))
    return std::nullopt;
  if (part.starts_with("library-")) {
    key.purpose = "libraries";
  } else if (!has_form(part, "(toolchain|tools)-for-(.+)", &key.purpose, &key.target)) {
    (has_form(part, R"([a-z]+\d+[a-z]*)") ? key.python : key.purpose) = part;
  }
  return key;
}

// `name` is without the digest that may end it.
std::optional<Key> question_named(const std::string& name, const Entry& entry) {
  static constexpr std::array forms{
      std::pair(Kind::source, "(?:(.+) )?source"), std::pair(Kind::history, "(?:(.+) )?source history"),
      std::pair(Kind::file, "(?:(.+) )?file"), std::pair(Kind::crates, "(?:(.+) )?crates")};
  for (const auto& [kind, form] : forms) {
    if (Key key{.kind = kind}; has_form(name, form, &key.owner)) return key;
  }
  const std::optional<Key> requirements = requirements_named(name, entry);
  return requirements ? requirements : image_named(name);
}

std::optional<Key> key_named(const std::string& name, const Entry& entry) {
  for (const Key& key : {Key{Kind::all_platforms}, Key{Kind::learned}, Key{Kind::added}}) {
    if (name == key.name()) return key;
  }
  if (name.starts_with("downloads of "))
    return Key{.kind = Kind::step, .subject = name.substr(name.find("of ") + 3)};
  if (const std::optional<Key> download = download_named(name))
    return is_pinned_fault(entry) ? std::nullopt : download;
  // A file may have any name, so only what was asked can tell it from the other kinds.
  if (Key file{.kind = Kind::file}; contains(name, "files ") && !entry.asked.empty() &&
                                    has_form(name, R"((?:(\S+) )??files (.+))", &file.owner, &file.subject) &&
                                    entry.asked.front() == "file " + file.subject)
    return file;
  std::string plain_name;
  std::string digest;
  has_form(name, R"((.*?)(?: \(([0-9a-f]{12})\))?)", &plain_name, &digest);
  std::optional<Key> key = question_named(plain_name, entry);
  if (key) key->digest = digest;
  return key;
}

// Each ready-built library had an entry, and now all of a build's have one. If the parts disagree on a
// package, the result asks nothing: it is then solved again, with its files as the versions to prefer.
Entry joined_libraries(const std::vector<Entry>& parts) {
  std::set<std::string> lines;
  std::map<std::string, PinnedFile> files;
  bool agree = true;
  for (const Entry& part : parts) {
    lines.insert(part.asked.begin() + 1, part.asked.end());
    for (const PinnedFile& file : part.files)
      agree = files.try_emplace(file.name, file).first->second == file && agree;
  }
  Entry joined;
  for (const auto& [name, file] : files) joined.files.push_back(file);
  if (!agree) return joined;
  const std::vector<std::string> specs(lines.begin(), lines.end());
  joined.asked = {parts.front().asked.front()};
  std::ranges::copy_if(lines, std::back_inserter(joined.asked), [&](const std::string& line) {
    std::string left_out;
    return !has_form(line, "without (.+)", &left_out) || !recipe::names_package(specs, left_out);
  });
  return joined;
}

}  // namespace

Lock upgrade_format_1(const std::map<std::string, Entry>& named) {
  std::vector<std::pair<std::string, Key>> keys;
  std::map<Key, std::vector<Entry>> libraries;
  for (const auto& [name, entry] : named) {
    const Key key = key_named(name, entry).value_or(Key{.subject = name});
    keys.emplace_back(name, key);
    if (key.kind == Kind::image && key.purpose == "libraries" && !entry.asked.empty())
      libraries[key].push_back(entry);
  }
  Lock lock;
  for (const auto& [key, parts] : libraries) {
    if (parts.size() > 1) lock.entries[key] = joined_libraries(parts);
  }
  for (auto& [name, key] : keys) {
    // Two names may come to one key. The planner finds the second by what it asks.
    if (lock.entries.contains(key)) key.digest = Digest::of(name).short_hex();
    Entry& entry = lock.entries[key] = named.at(name);
    if (key.kind != Kind::step) continue;
    for (const std::string& listed : std::exchange(entry.asked, {}))
      entry.downloads.insert(download_named(listed).value_or(Key{.subject = listed}));
  }
  return lock;
}

}  // namespace ww::lock
