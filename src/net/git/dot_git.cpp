// The formats are those of git's gitformat-pack and gitformat-index, both in version 2.
#include "net/git/dot_git.h"

#include <fmt/core.h>
#include <openssl/evp.h>
#include <zlib.h>

#include <algorithm>
#include <set>

#include "core/base/bytes.h"
#include "core/base/text.h"
#include "core/store/results.h"

namespace ww::git {
namespace {

constexpr std::size_t sha256_digits = 64;

std::string raw_id(const std::string& id) {
  const Digest padded = Digest::parse(id + std::string(sha256_digits - id.size(), '0')).value_or(Digest{});
  return std::string(padded.raw().substr(0, id.size() / 2));
}

// Each of git's binary files ends with a digest of the rest.
class SealedFile {
 public:
  SealedFile(const store::Store& store, bool sha256) : blob_(store) {
    EVP_DigestInit(digest_.get(), sha256 ? EVP_sha256() : EVP_sha1());
  }

  void write(std::string_view data) {
    EVP_DigestUpdate(digest_.get(), data.data(), data.size());
    blob_.write(data);
  }

  std::uint64_t size() const { return blob_.size(); }
  const std::string& seal() const { return seal_; }

  store::TreeEntry finish() {
    std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
    unsigned size = 0;
    EVP_DigestFinal(digest_.get(), bytes.data(), &size);
    seal_.assign(bytes.begin(), bytes.begin() + size);
    blob_.write(seal_);
    return store::TreeEntry::file(blob_.commit());
  }

 private:
  store::BlobWriter blob_;
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> digest_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  std::string seal_;
};

// Objects go in whole and uncompressed, and must come in the order of their ids.
class PackWriter {
 public:
  PackWriter(const store::Store& store, bool sha256, std::size_t count)
      : pack_(store, sha256), index_(store, sha256) {
    pack_.write("PACK" + big_endian(2, 4) + big_endian(count, 4));
  }

  void begin(const Object& object) {
    rows_.push_back({.id = raw_id(std::string(object.id)), .offset = pack_.size()});
    constexpr std::array<std::string_view, 4> types{"commit", "tree", "blob", "tag"};
    const auto type = static_cast<unsigned>(std::ranges::find(types, object.type) - types.begin() + 1);
    std::uint64_t byte = (type << 4U) | (object.size & 0xfU);
    for (std::uint64_t rest = object.size >> 4U; rest != 0; rest >>= 7U)
      pending_ += static_cast<char>(std::exchange(byte, rest & 0x7fU) | 0x80U);
    pending_ += static_cast<char>(byte);
    pending_ += "\x78\x01";  // zlib's header
    adler_ = 1;
  }

  void content(std::string_view data) {
    constexpr std::size_t largest_block = 0xffff;
    adler_ = ::adler32_z(adler_, reinterpret_cast<const Bytef*>(data.data()), data.size());
    for (block_ += data; block_.size() > largest_block;) {
      add_block(largest_block, false);
      flush();
    }
  }

  void end() {
    add_block(block_.size(), true);
    pending_ += big_endian(adler_, 4);
    flush();
  }

  store::Tree finish() {
    const store::TreeEntry pack = pack_.finish();
    const std::string name = "pack-" + pack.blob.digest.hex().substr(0, 40);
    store::Tree files;
    files.add(name + ".pack", pack);
    files.add(name + ".idx", write_index());
    return files;
  }

 private:
  struct Row {
    std::string id;
    std::uint64_t offset = 0;
    uLong crc = 0;
  };

  // A stored block of the deflate format.
  void add_block(std::size_t size, bool is_last) {
    pending_ += static_cast<char>(is_last);
    pending_ += little_endian(size, 2) + little_endian(~size, 2);
    pending_.append(block_, 0, size);
    block_.erase(0, size);
  }

  void flush() {
    uLong& crc = rows_.back().crc;
    crc = ::crc32_z(crc, reinterpret_cast<const Bytef*>(pending_.data()), pending_.size());
    pack_.write(std::exchange(pending_, {}));
  }

  store::TreeEntry write_index() {
    constexpr std::uint64_t large = 1U << 31U;
    std::string fan_out;
    for (unsigned first = 0; first < 256; ++first) {
      const auto end = std::ranges::partition_point(
          rows_, [&](const Row& row) { return static_cast<unsigned char>(row.id[0]) <= first; });
      fan_out += big_endian(static_cast<std::uint64_t>(end - rows_.begin()), 4);
    }
    std::string ids;
    std::string crcs;
    std::string offsets;
    std::string large_offsets;
    for (const Row& row : rows_) {
      ids += row.id;
      crcs += big_endian(row.crc, 4);
      offsets += big_endian(row.offset < large ? row.offset : large + (large_offsets.size() / 8), 4);
      if (row.offset >= large) large_offsets += big_endian(row.offset, 8);
    }
    index_.write("\377tOc" + big_endian(2, 4) + fan_out + ids + crcs + offsets + large_offsets +
                 pack_.seal());
    return index_.finish();
  }

  SealedFile pack_;
  SealedFile index_;
  std::vector<Row> rows_;
  std::string pending_;
  std::string block_;
  uLong adler_ = 1;
};

// By full name.
using Refs = std::map<std::string, std::string>;

Refs refs_of(const Reader& git, const History& history) {
  Refs refs;
  for (const std::string& line :
       split_lines(git.read({"for-each-ref", "--format=%(objectname) %(refname:strip=2)", "refs/tags"}))) {
    const auto parts = split_once(line, " ");
    if (parts && (!history.tags || contains(*history.tags, parts->second)))
      refs["refs/tags/" + std::string(parts->second)] = parts->first;
  }
  if (!history.branch.empty() && !history.commit.empty()) refs[history.branch] = history.commit;
  return refs;
}

std::vector<std::string> objects_of(const Reader& git, const History& history, const Refs& refs) {
  std::set<std::string> ids;
  const auto add = [&](Arguments arguments, const std::string& starts) {
    // A partial clone lacks objects, and must not be made to fetch them.
    arguments.insert(arguments.begin(), {"rev-list", "--objects", "--missing=allow-any", "--stdin"});
    for (const std::string& line : split_lines(git.read(arguments, starts)))
      ids.insert(line.substr(0, line.find(' ')));
  };
  std::string tips;
  for (const auto& [name, id] : refs) tips += id + '\n';
  if (!history.commit.empty()) {
    const std::string head = history.commit + '\n';
    add({"--filter=tree:0"}, head + tips);
    add({"--filter=blob:none", "--max-count=500"}, head);
    add({"--max-count=1"}, head);
  }
  std::string staged;
  for (const IndexEntry& entry : history.index) {
    if (!entry.is_submodule() && !ids.contains(entry.id)) staged += entry.id + '\n';
  }
  if (!staged.empty()) add({"--ignore-missing"}, staged);
  return {ids.begin(), ids.end()};
}

// The tree that `make` gave earlier for the same `inputs`, or else a new one.
store::Tree cached_tree(const store::Store& store, const std::string& inputs,
                        const std::function<store::Tree()>& make) {
  const Digest key = Digest::of(inputs);
  if (const std::optional<Digest> known = store::find_whole_result(store, key))
    return store.read_tree(*known);
  store::Tree files = make();
  store::record_result(store, key, store.put_tree(files));
  return files;
}

store::Tree write_pack(const Reader& git, const std::vector<std::string>& ids, bool sha256,
                       const store::Store& store) {
  // The ids decide all of the pack, and they are far quicker to list than to read.
  return cached_tree(store, "git pack/1\n" + join(ids, "\n"), [&] {
    PackWriter pack(store, sha256, ids.size());
    read_objects(git, ids,
                 {.begin = [&](const Object& object) { pack.begin(object); },
                  .content = [&](std::string_view data) { pack.content(data); },
                  .end = [&] { pack.end(); }});
    return pack.finish();
  });
}

// Every run needs a checkout's pack, and walking a long history takes seconds.
store::Tree pack_of(const Reader& git, const History& history, const Refs& refs, const Digest& index,
                    bool sha256, const store::Store& store) {
  const auto make = [&] { return write_pack(git, objects_of(git, history, refs), sha256, store); };
  if (history.checkout.empty()) return make();
  // A partial clone has fewer objects than another, so no two checkouts share this key.
  std::string state = join(
      {"git pack of a checkout/1", history.checkout, history.commit, history.shallow, index.hex()}, "\n");
  for (const auto& [name, id] : refs) state += '\n' + id;
  return cached_tree(store, state, make);
}

store::TreeEntry write_staging_index(const std::vector<IndexEntry>& entries, bool sha256,
                                     const store::Store& store) {
  std::string bytes = "DIRC" + big_endian(2, 4) + big_endian(entries.size(), 4);
  for (const IndexEntry& entry : entries) {
    const std::uint64_t flags = (entry.stage << 12U) | std::min<std::size_t>(entry.path.size(), 0xfff);
    // The zeros are times, device and inode; then owner, group and size.
    const std::string record = std::string(24, '\0') + big_endian(std::stoul(entry.mode, nullptr, 8), 4) +
                               std::string(12, '\0') + raw_id(entry.id) + big_endian(flags, 2) + entry.path;
    bytes.append(record).append(8 - (record.size() % 8), '\0');
  }
  SealedFile file(store, sha256);
  file.write(bytes);
  return file.finish();
}

}  // namespace

store::Tree make_dot_git(const Reader& git, const History& history, const store::Store& store) {
  const bool sha256 =
      (history.index.empty() ? history.commit : history.index.front().id).size() == sha256_digits;
  const Refs refs = refs_of(git, history);
  std::string packed_refs;
  for (const auto& [name, id] : refs) packed_refs += fmt::format("{} {}\n", id, name);

  store::Tree tree;
  const auto add = [&](const std::string& name, const std::string& text) {
    if (!text.empty()) tree.add(name, store.put_entry(text));
  };
  add("HEAD", (history.branch.empty() ? history.commit : "ref: " + history.branch) + '\n');
  add("packed-refs", packed_refs);
  add("shallow", history.shallow);
  // Build scripts read this file themselves, or name it as a dependency.
  if (refs.contains(history.branch)) add(history.branch, history.commit + '\n');
  add("config",
      fmt::format("[core]\nrepositoryformatversion = {:d}\nabbrev = {}\n{}[submodule]\nactive = .\n", sha256,
                  history.short_id_size, sha256 ? "[extensions]\nobjectformat = sha256\n" : ""));
  tree.add("refs/tags", store::TreeEntry::folder());
  const store::TreeEntry index = write_staging_index(history.index, sha256, store);
  tree.add("index", index);
  tree.graft("objects/pack", pack_of(git, history, refs, index.blob.digest, sha256, store));
  return tree;
}

}  // namespace ww::git
