// The lock: every answer that the outside world gave, by key. It holds no index or channel host.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/base/digest.h"
#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/lists.h"
#include "model/lock/key.h"

namespace ww::lock {

struct PinnedFile {
  std::string name;  // the package's
  std::string version;
  std::string file;  // "setuptools-80.9.0-py3-none-any.whl", "linux-64/make-4.4.1-hb9d3cd8_2.conda"
  Digest sha256;

  bool operator==(const PinnedFile&) const = default;
};

// A question and its answer. It holds for as long as the recipe asks the same.
struct Entry {
  std::vector<std::string> asked;
  std::map<std::string, std::string> facts;  // entries.h gives them their meaning
  std::vector<PinnedFile> files;
  std::set<Key> downloads;  // of Kind::step

  bool operator==(const Entry&) const = default;
};

struct Lock {
  std::map<Key, Entry> entries;

  // Null if there is none.
  const Entry* find(const Key& key) const { return find_value(entries, key); }
  // An entry that the key had moves to another key, since a later question may still be the one it answers.
  void put_answer(const Key& key, const Entry& answer);
  bool operator==(const Lock&) const = default;
};

class DownloadPins;

// What a run may add to a recipe's `libraries` and `tools`.
enum class Adding : std::uint8_t {
  nothing,
  what_is_asked_for,  // by name, of a package manager or as a tool of the official images
  anything,
};

// What one recipe's questions have been answered with so far.
struct Answers {
  Lock lock;
  Lock for_this_run;
  std::shared_ptr<DownloadPins> downloads;
  Adding adding = Adding::nothing;
  bool is_frozen = false;
  Lock additions;  // the entries of Kind::added
  std::set<Key> additions_in_use;
  // Steps for which something was added on a guess, and that have not succeeded since. Until they do, the
  // lock's file stays as it is.
  std::set<std::string> unmended_steps;
};

// `name` is for messages. An earlier format is upgraded. Throws Fault::input for a damaged lock, and for
// one in a later format.
Lock parse_lock(const std::string& text, const std::string& name);
// A missing file is an empty lock.
Lock load_lock(const fs::path& path);
// The key as the file has it, for messages that send the user there.
std::string format_key(const Key& key);
// The same lock always gives the same text.
std::string format_lock(const Lock& lock);
// format_lock() for a file. Throws Fault::input unless the text reads back as `lock`.
std::string format_readable_lock(const Lock& lock);

}  // namespace ww::lock
