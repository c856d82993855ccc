// The names that a repository gives to its objects, in the form in which a lock keeps them, and those that a
// client asks for.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace ww::git {

// Ids by full name, as `git ls-remote` lists them: "refs/tags/v1^{}" has what that annotated tag leads to.
// "HEAD" has a branch's full name, or an id. tag_text_name() gives the name under which a tag's text is kept.
using Refs = std::map<std::string, std::string>;

inline const std::string peeled_mark = "^{}";

// From the output of `git ls-remote`, with or without --symref.
Refs parse_refs(std::string_view listing);
std::set<std::string> ids_of(const Refs& refs);
std::string tag_text_name(const std::string& id);

bool is_object_id(std::string_view text);
// Whether a full name, or the start of one, lies in refs/heads/ or refs/tags/.
bool is_branch_or_tag(std::string_view name);

// Those of `refs` that a pattern means, but for branches and tags. A pattern is a full name, or the start of
// one and a `*`. As in git, "refs/a/b" can also mean "refs/remotes/a/b".
Refs other_refs_matching(const Refs& refs, const std::string& pattern);

// Reads what a client asks of git-upload-pack, in any version of the protocol: see gitprotocol-v2(5).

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
