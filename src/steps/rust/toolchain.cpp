#include "steps/rust/toolchain.h"

#include <re2/re2.h>

#include <algorithm>

#include "core/base/text.h"
#include "formats/packaging/requirement.h"
#include "formats/packaging/toml.h"

namespace ww::rust {
namespace {

std::string channel_of(const std::string& text) try {
  // The older format is the bare name.
  if (!contains(text, "=")) return std::string(trim(text));
  return packaging::parse_toml(text, "rust-toolchain.toml")["toolchain"]["channel"].text;
} catch (const Error&) {
  // The project may not be built with cargo at all.
  return {};
}

}  // namespace

bool builds_rust(const recipe::Variant& variant, const std::vector<std::string>& build_requirements) {
  const auto is_rust_backend = [](const std::string& requirement) {
    const std::string name = packaging::Requirement(requirement).project;
    return name == "maturin" || name == "setuptools-rust";
  };
  return variant.build.rust.value_or(recipe::names_package(variant.tools, "rust") ||
                                     std::ranges::any_of(build_requirements, is_rust_backend));
}

std::string toolchain_channel(const store::Tree& source, const std::string& subdir,
                              const store::Store& store) {
  for (fs::path folder = subdir;; folder = folder.parent_path()) {
    for (const char* name : {"rust-toolchain", "rust-toolchain.toml"}) {
      if (const store::TreeEntry* file = source.resolve_file((folder / name).native()))
        return channel_of(store.text_of(file));
    }
    if (!folder.has_relative_path()) return {};
  }
}

std::string toolchain_package(const std::string& channel, const recipe::Build& build,
                              const recipe::Variables& variables, const recipe::Repair& repair) {
  const std::string chosen = recipe::expand(build.options.env, variables)["RUSTUP_TOOLCHAIN"];
  std::string release;
  const bool is_release = RE2::FullMatch(chosen.empty() ? channel : chosen,
                                         R"((1\.\d+(?:\.\d+)?)(?:-\w+-unknown-linux-gnu)?)", &release);
  return is_release && !repair.allow.contains("rust-toolchain") ? "rust=" + release : "rust";
}

}  // namespace ww::rust
