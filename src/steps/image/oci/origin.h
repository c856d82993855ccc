// Where a ready-made OCI image comes from.
#pragma once

#include <optional>
#include <string>

#include "core/base/file.h"

namespace ww::image {

struct Origin {
  enum class Kind : std::uint8_t { registry, archive, docker, podman, dockerfile };

  Kind kind = Kind::registry;
  fs::path path;           // of an archive or a Dockerfile
  std::string reference;   // as written, for a registry or an engine
  std::string address;     // "https://quay.io"
  std::string repository;  // "pypa/manylinux_2_28_x86_64"
  std::string tag;         // or "sha256:..."
  std::string digest;      // that an official image's name stands for, in place of the tag

  // Nothing if it has none of origin_forms. A plain word has none, so a misspelt built-in name is not pulled.
  static std::optional<Origin> parse(const std::string& text, const fs::path& folder);
  // Fit for a step's name.
  std::string short_name() const;
};

inline constexpr const char* origin_forms =
    "write HOST/NAME:TAG, HOST/NAME@sha256:DIGEST, FILE.tar, docker-daemon:NAME or containers-storage:NAME";

}  // namespace ww::image
