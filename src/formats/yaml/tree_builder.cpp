#include "formats/yaml/tree_builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/units.h"

namespace ww::yaml {
namespace {

// yaml-cpp reports `null` and an empty value alike, and places an empty value at whatever comes next.
std::string_view spelling_of_null(std::string_view rest, bool is_key) {
  const std::string_view word = rest.substr(0, rest.find_first_of(" \t\n,]}:"));
  if (word != "~" && word != "null" && word != "Null" && word != "NULL") return {};
  const std::size_t next = rest.find_first_not_of(" \t", word.size());
  const bool starts_a_key = next != std::string_view::npos && rest[next] != '\n' && rest[next] != '#' &&
                            rest[next] != ',' && rest[next] != ']' && rest[next] != '}';
  return starts_a_key && !is_key ? std::string_view() : word;
}

int length_on_line(std::string_view rest, const std::string& value) {
  const bool quoted = rest.starts_with('"') || rest.starts_with('\'');
  if (rest.starts_with('|') || rest.starts_with('>')) return 1;
  return static_cast<int>(std::max<std::size_t>(value.size() + (quoted ? 2 : 0), 1));
}

}  // namespace

void TreeBuilder::OnDocumentStart(const YAML::Mark& mark) {
  if (root_ == nullptr) return;
  if (text_from(mark).starts_with("---")) {
    diagnostics_.stop(
        {locate(mark), "a second document starts here", "a file holds one document: remove the `---`"});
  }
  diagnostics_.stop({locate(mark), "this is outside the document above it",
                     "check its indentation, and the brackets before it"});
}

void TreeBuilder::OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) {
  Node& node = create(Node::Kind::null, mark);
  node.text = spelling_of_null(text_from(mark), expects_key());
  if (expects_key() && !node.text.empty()) node.kind = Node::Kind::scalar;
  add_leaf(node, anchor);
}

void TreeBuilder::OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) {
  const auto found = anchored_.find(anchor);
  if (found == anchored_.end())
    diagnostics_.stop({locate(mark), "this alias stands inside what it refers to"});
  spend(found->second.weight, locate(mark));
  attach(*found->second.node);
}

void TreeBuilder::OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                           const std::string& value) {
  Node& node = create(Node::Kind::scalar, mark);
  node.text = value;
  node.where.length = length_on_line(text_from(mark), value);
  if (value.find('\0') != std::string::npos) {
    diagnostics_.add(node.where, "text cannot hold a NUL character",
                     "in single quotes a backslash stays as it is");
  }
  add_leaf(node, anchor);
}

void TreeBuilder::OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                                  YAML::EmitterStyle::value /*style*/) {
  open(Node::Kind::list, mark, anchor);
}

void TreeBuilder::OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                             YAML::EmitterStyle::value /*style*/) {
  open(Node::Kind::mapping, mark, anchor);
}

Location TreeBuilder::locate(const YAML::Mark& mark) const {
  return {.source = source_, .line = mark.line + 1, .column = mark.column + 1};
}

std::string_view TreeBuilder::text_from(const YAML::Mark& mark) const {
  const std::string_view text = source_->content;
  return text.substr(std::min(static_cast<std::size_t>(mark.pos), text.size()));
}

bool TreeBuilder::expects_key() const {
  return !open_.empty() && open_.back().node->kind == Node::Kind::mapping &&
         open_.back().node->items.size() % 2 == 0;
}

Node& TreeBuilder::create(Node::Kind kind, const YAML::Mark& mark) {
  Node& node = nodes_.emplace_back();
  node.kind = kind;
  node.where = locate(mark);
  offset_ = static_cast<std::size_t>(mark.pos);
  // Judged by the text: yaml-cpp gives `! grep x` and "grep x" the same tag, which would invert a script.
  const std::string_view rest = text_from(mark);
  if (rest.starts_with('!') && !rest.starts_with("!!str ")) {
    diagnostics_.add(node.where, "`!` starts a YAML tag, and tags are not supported",
                     "put the text in quotes");
  }
  return node;
}

void TreeBuilder::open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
  Node& node = create(kind, mark);
  if (open_.size() == limits::depth) {
    diagnostics_.stop({node.where, fmt::format("this nests deeper than the limit of {}", limits::depth)});
  }
  open_.push_back({.node = &node, .anchor = anchor, .before = spent_});
  spend({.nodes = 1}, node.where);
}

void TreeBuilder::close() {
  const Open done = open_.back();
  open_.pop_back();
  if (done.node->kind == Node::Kind::mapping) pair_up(*done.node);
  if (done.anchor != YAML::NullAnchor) {
    anchored_[done.anchor] = {done.node, {spent_.nodes - done.before.nodes, spent_.text - done.before.text}};
  }
  attach(*done.node);
}

void TreeBuilder::add_leaf(const Node& node, YAML::anchor_t anchor) {
  const Weight weight{.nodes = 1, .text = node.text.size()};
  spend(weight, node.where);
  if (anchor != YAML::NullAnchor) anchored_[anchor] = {&node, weight};
  attach(node);
}

void TreeBuilder::attach(const Node& node) {
  if (open_.empty()) {
    root_ = &node;
  } else {
    open_.back().node->items.push_back(&node);
  }
}

void TreeBuilder::spend(Weight weight, const Location& where) {
  spent_.nodes += weight.nodes;
  spent_.text += weight.text;
  if (spent_.nodes <= limits::nodes && spent_.text <= limits::expanded_text) return;
  diagnostics_.stop(
      {where,
       fmt::format("with its aliases written out, the file passes the limit of {} values or {} of text",
                   limits::nodes, format_size(limits::expanded_text))});
}

// Until a mapping closes, its keys and values alternate in `items`.
void TreeBuilder::pair_up(Node& mapping) {
  const std::vector<const Node*> children = std::exchange(mapping.items, {});
  std::unordered_map<std::string_view, const Node*> keys;
  std::vector<const Node*> merged;
  for (std::size_t i = 0; i + 1 < children.size(); i += 2) {
    const Node& key = *children[i];
    if (key.kind != Node::Kind::scalar) {
      diagnostics_.add(key.where, "a key must be text",
                       "a variable is written ${{ name }}; text that starts with a bracket needs quotes");
    } else if (const auto [first, is_new] = keys.emplace(key.text, &key); !is_new) {
      diagnostics_.add(
          key.where, fmt::format("the key `{}` is repeated", key.text),
          fmt::format("it first stands on line {}; keep one of them", first->second->where.line));
    } else if (key.text == "<<") {
      merged = mappings_to_merge(key, *children[i + 1]);
    } else {
      mapping.entries.push_back({&key, children[i + 1]});
    }
  }
  for (const Node* other : merged) {
    for (const Node::KeyValue& entry : other->entries) {
      if (keys.emplace(entry.key->text, entry.key).second) mapping.entries.push_back(entry);
    }
  }
}

std::vector<const Node*> TreeBuilder::mappings_to_merge(const Node& key, const Node& value) {
  std::vector<const Node*> mappings = value.kind == Node::Kind::list ? value.items : std::vector{&value};
  if (std::erase_if(mappings, [](const Node* each) { return each->kind != Node::Kind::mapping; }) > 0) {
    diagnostics_.add(key.where, "`<<` takes a mapping, or a list of mappings",
                     "for example, `<<: *defaults`");
  }
  return mappings;
}

}  // namespace ww::yaml
