// A key says which entry of a lock is meant. It is data, so code asks for its fields and never reads its
// name.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ww::lock {

// A lock's file lists its entries in this order.
enum class Kind : std::uint8_t {
  unknown,        // an entry of an earlier format that answers nothing today
  all_platforms,  // says that a run with --all-platforms has added to the lock
  learned,        // says that a run had --learn
  added,          // the packages that runs have added: see model/catalog/additions.h
  source,         // an archive, an sdist or a commit
  history,        // the .git of a source
  file,           // one of `build.files`, or a requirement that is a wheel at a URL
  crates,
  requirements,
  image,  // one part of an assembled image, or the layers of a pulled one
  step,   // the list of what one step's script downloads, which are of the kinds below
  download,
  git_refs,    // the branches and tags at a URL, or its other refs that match `detail`
  git_commit,  // one that none of those leads to
  package,     // a file of the user's package index
  index,       // a project there, of which the step is shown only its pinned files
};

// As the file spells them, by Kind.
inline constexpr std::array kind_names{
    "unknown",      "all-platforms", "learned", "added",    "source",   "history",    "file",    "crates",
    "requirements", "image",         "step",    "download", "git-refs", "git-commit", "package", "index"};

// Each kind uses a few of the fields, and leaves the others empty.
struct Key {
  Kind kind = Kind::unknown;
  // An image, a file's name, a step, a project, or a URL with no query or secret.
  std::string subject;
  // What else a script asked of the subject: the headers that count, a pattern of refs, or a commit.
  std::string detail;
  // The matrix record, and then the library, step or requirement, that a source, a file or crates are for.
  std::string owner;
  std::string record;  // of requirements: the matrix record, and the image if the record has several
  std::string python;  // "cp312"
  std::string architecture;
  std::string libc;        // "musl", or empty for glibc
  std::string purpose;     // "build", "test", "toolchain"
  std::string target;      // the architecture that a cross compiler is for
  std::string own_wheels;  // the wheels of this run that pip was offered: "core util"
  std::string digest;      // tells apart questions that are alike in all else

  auto operator<=>(const Key&) const = default;

  // Whether it is of something that a script got through the proxy.
  bool is_download() const { return kind >= Kind::download; }
  // The key for a question that finds this one taken by another.
  Key apart_for(const std::vector<std::string>& asked) const;
  // The subject and its detail.
  std::string request() const;
  // The URL of a download, refs or a commit. Nothing if a part was left out of it, as a query is.
  std::optional<std::string> url() const;
  // "cp312 build requirements". Steps and the `pins` of reports are named after it, so its words are fixed.
  std::string name() const;
};

// With their names in the file, and in its order.
inline constexpr std::array<std::pair<std::string_view, std::string Key::*>, 11> key_fields{{
    {"subject", &Key::subject},
    {"detail", &Key::detail},
    {"owner", &Key::owner},
    {"record", &Key::record},
    {"python", &Key::python},
    {"architecture", &Key::architecture},
    {"libc", &Key::libc},
    {"purpose", &Key::purpose},
    {"target", &Key::target},
    {"own_wheels", &Key::own_wheels},
    {"digest", &Key::digest},
}};

}  // namespace ww::lock
