#include "model/lock/format_1.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "core/base/text.h"
#include "formats/yaml/reader.h"
#include "model/lock/downloads.h"

namespace ww::lock {
namespace {

Key key_for(const std::string& name, const Entry& entry = {}) {
  return upgrade_format_1({{name, entry}}).entries.begin()->first;
}

// The entries of a file in format 1, as YAML alone reads them.
std::map<std::string, Entry> as_written(const fs::path& path) {
  Diagnostics diagnostics;
  const auto document = yaml::Document::load(path, diagnostics);
  const yaml::Mapping top = yaml::Value(document, diagnostics).mapping({"format", "entries"});
  std::map<std::string, Entry> entries;
  for (const auto& [name, value] : top["entries"].fields()) {
    const yaml::Mapping section = value.mapping({"asked", "facts", "files"});
    Entry& entry = entries[name] = {.asked = section["asked"].texts()};
    for (const auto& [label, fact] : section["facts"].fields()) entry.facts[label] = fact.text().value();
    for (const yaml::Value& file : section["files"].list()) {
      const std::vector<std::string> parts = file.texts();
      entry.files.push_back({parts.at(0), parts.at(1), parts.at(2), Digest::parse(parts.at(3)).value()});
    }
  }
  return entries;
}

// Whether an entry of `lock` has what the file had under `name`, and a key that means the same.
bool has_upgraded(const Lock& lock, const std::string& name, const Entry& old) {
  const bool is_refused_login = old.facts.contains("status") && old.facts.at("status") == "403";
  const bool answers_nothing = name == "project" || contains(name, " asked for ") || is_refused_login;
  const bool has_new_name = contains(name, " library-") || contains(name, " requirements with ");
  return std::ranges::any_of(lock.entries, [&](const auto& pin) {
    const auto& [key, entry] = pin;
    if (answers_nothing) return key == Key{Kind::unknown, name} && entry == old;
    if (key.kind == Kind::unknown || (key.name() != name && !has_new_name)) return false;
    return key.kind == Kind::step ? entry.downloads.size() == old.asked.size() : entry == old;
  });
}

TEST_CASE("each lock that a release wrote opens with every pin") {
  std::set<Kind> kinds;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator("tests/data/releases")) {
    const fs::path& path = file.path();
    // A published folder has an empty file that runs take turns on.
    if (path.extension() != ".lock" || path.filename() == ".wheelworks.lock") continue;
    CAPTURE(path);
    const Lock lock = load_lock(path);
    for (const auto& old : as_written(path)) {
      CAPTURE(old.first);
      CHECK(has_upgraded(lock, old.first, old.second));
    }
    for (const auto& [key, entry] : lock.entries) {
      kinds.insert(key.kind);
      for (const Key& listed : entry.downloads)
        CHECK((lock.entries.contains(listed) || lock.entries.contains({Kind::unknown, listed.name()})));
    }
    CHECK(parse_lock(format_lock(lock), "upgraded") == lock);
  }
  for (const Kind kind :
       {Kind::source, Kind::crates, Kind::requirements, Kind::image, Kind::added, Kind::learned, Kind::step,
        Kind::download, Kind::git_refs, Kind::package, Kind::index})
    CHECK(kinds.contains(kind));
}

TEST_CASE("a name of format 1 gives the key that the planner asks with") {
  const std::string id(40, 'a');
  CHECK(key_for("v2 libyaml source") == Key{.kind = Kind::source, .owner = "v2 libyaml"});
  CHECK(key_for("download source history") == Key{.kind = Kind::history, .owner = "download"});
  CHECK(key_for("image six crates") == Key{.kind = Kind::crates, .owner = "image six"});
  CHECK(key_for("six file") == Key{.kind = Kind::file, .owner = "six"});
  CHECK(key_for("files my source", {.asked = {"file my source"}}) == Key{Kind::file, "my source"});
  CHECK(key_for("v2 files a.zip", {.asked = {"file a.zip"}}) ==
        Key{.kind = Kind::file, .subject = "a.zip", .owner = "v2"});
  CHECK(key_for("files source", {.asked = {"file a.zip"}}) == Key{.kind = Kind::source, .owner = "files"});
  CHECK(key_for("all platforms") == Key{Kind::all_platforms});
  CHECK(key_for("download commit https://example.org/r " + id) ==
        Key{Kind::git_commit, "https://example.org/r", id});
  CHECK(key_for("image ours x86_64 tools-for-aarch64 (0123456789ab)") == Key{.kind = Kind::image,
                                                                             .subject = "ours",
                                                                             .architecture = "x86_64",
                                                                             .purpose = "tools",
                                                                             .target = "aarch64",
                                                                             .digest = "0123456789ab"});
  CHECK(key_for("image ours s390x manifest") ==
        Key{.kind = Kind::image, .subject = "ours", .architecture = "s390x", .purpose = "manifest"});
  CHECK(key_for("2.15-ours-cp313t six build requirements with a with b on musl aarch64",
                {.asked = {"for musllinux_1_2_aarch64"}}) == Key{.kind = Kind::requirements,
                                                                 .record = "2.15-ours",
                                                                 .python = "cp313t",
                                                                 .architecture = "aarch64",
                                                                 .libc = "musl",
                                                                 .purpose = "six build",
                                                                 .own_wheels = "a b"});
  CHECK(key_for("cp312 test requirements", {.asked = {"for manylinux_2_17_aarch64"}}).architecture ==
        "aarch64");
  CHECK(key_for("what is this") == Key{Kind::unknown, "what is this"});
}

TEST_CASE("two names of format 1 that come to one key both stay") {
  const Entry one{.asked = {"a", "for manylinux_2_17_aarch64"}};
  const Entry other{.asked = {"b", "for manylinux_2_17_aarch64"}};
  const Lock lock =
      upgrade_format_1({{"cp312 test requirements", one}, {"cp312 test requirements on aarch64", other}});
  REQUIRE(lock.entries.size() == 2);
  CHECK(lock.entries.begin()->second == one);
  CHECK(lock.entries.rbegin()->second == other);
}

TEST_CASE("of what format 1 pinned in place of a file, only a definite not-found is replayed") {
  for (const std::string status : {"404", "410", "no answer", "401", "403", "400"}) {
    const DownloadPins pins(
        upgrade_format_1({{"download https://example.org/a", {.facts = {{"status", status}}}}}));
    CHECK(pins.find({Kind::download, "https://example.org/a"}).has_value() ==
          (status == "404" || status == "410"));
  }
}

TEST_CASE("libraries that were pinned one by one answer together, if they agree") {
  const auto joined = [](const std::string& zlib_of_b) {
    const Entry a{.asked = {"for here", "a", "without b", "without c"}, .files = {{"a", "1"}, {"zlib", "1"}}};
    const Entry b{.asked = {"for here", "b"}, .files = {{"b", "1"}, {"zlib", zlib_of_b}}};
    const Lock lock =
        upgrade_format_1({{"image ours x86_64 library-a", a}, {"image ours x86_64 library-b", b}});
    CHECK(lock.entries.size() == 3);
    return lock.entries.at(
        {.kind = Kind::image, .subject = "ours", .architecture = "x86_64", .purpose = "libraries"});
  };
  const std::vector<PinnedFile> files{{"a", "1"}, {"b", "1"}, {"zlib", "1"}};
  CHECK(joined("1") == Entry{.asked = {"for here", "a", "b", "without c"}, .files = files});
  CHECK(joined("2") == Entry{.files = files});
}

}  // namespace
}  // namespace ww::lock
