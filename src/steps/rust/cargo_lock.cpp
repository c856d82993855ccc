#include "steps/rust/cargo_lock.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "formats/packaging/toml.h"

namespace ww::rust {
namespace {

// Names and versions become file names and lines of a manifest.
bool is_crate_word(std::string_view word) {
  constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.+";
  return !word.empty() && word.find_first_not_of(letters) == std::string_view::npos;
}

}  // namespace

CargoLock parse_cargo_lock(const std::string& text, const std::string& name_of_file) {
  const packaging::Toml lock = packaging::parse_toml(text, name_of_file);
  CargoLock parsed{.text = text};
  for (const packaging::Toml& package : lock["package"].children) {
    const auto field = [&](std::string_view key) { return package[key].text; };
    const std::string source = field("source");
    if (!source.starts_with("registry+") || !contains(source, "/rust-lang/")) continue;
    const std::string name = field("name");
    const std::string version = field("version");
    // The first format of the file keeps checksums in a table of their own.
    const std::string old_key = fmt::format("checksum {} {} ({})", name, version, source);
    const std::optional<Digest> checksum = Digest::parse(lock["metadata"][old_key].text + field("checksum"));
    if (!is_crate_word(name) || !is_crate_word(version) || !checksum)
      packaging::refuse(package.where, "this package lacks a valid name, version or checksum",
                        "write the file again with `cargo generate-lockfile`");
    parsed.registry = source;
    parsed.crates.push_back({.name = name,
                             .version = version,
                             .file = fmt::format("{}-{}.crate", name, version),
                             .sha256 = *checksum});
  }
  return parsed;
}

bool vendors_its_crates(const store::Tree& source, const store::Store& store) {
  return contains(store.text_of(source.find_file(".cargo/config.toml")), "replace-with") ||
         contains(store.text_of(source.find_file(".cargo/config")), "replace-with");
}

std::vector<CargoLock> read_cargo_locks(const store::Tree& source, const store::Store& store) {
  std::vector<CargoLock> locks;
  if (vendors_its_crates(source, store)) return locks;
  for (const auto& [path, entry] : source.entries()) {
    if (!entry.is_file() || fs::path(path).filename() != "Cargo.lock") continue;
    try {
      locks.push_back(parse_cargo_lock(store.read_blob(entry.blob.digest), path));
    } catch (const Error& error) {
      throw packaging::as_fault_of_step(error);
    }
  }
  return locks;
}

}  // namespace ww::rust
