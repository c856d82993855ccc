// Reads what a client asks of git-upload-pack, in any version of the protocol: see gitprotocol-v2(5).
#pragma once

#include "net/git/refs.h"

namespace ww::git {

struct UploadRequest {
  std::set<std::string> wanted_ids;
  // Of a request to list refs, which only version 2 has. An empty prefix asks for all.
  std::set<std::string> ref_prefixes;

  // Reads as far as the body is well-formed.
  static UploadRequest parse(std::string_view body);

  // What it asks for beyond these branches and tags, as patterns for other_refs_matching().
  std::set<std::string> other_ref_patterns(const Refs& branches_and_tags) const;
};

}  // namespace ww::git
