// Parses a Document with yaml-cpp, which no other file uses.
#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>
#include <unordered_map>

#include "core/base/text.h"
#include "core/base/units.h"
#include "formats/yaml/document.h"
#include "formats/yaml/plain_text.h"

namespace ww::yaml {
namespace {

// yaml-cpp 0.7 accepts a quote that is never closed if only blank space ends the file. A last comment makes
// it notice.
std::string with_sentinel(std::string_view text) {
  const std::size_t last = text.find_last_not_of(" \t");
  if (last == std::string_view::npos || text[last] != '\n') return std::string(text);
  return std::string(text.substr(0, last + 1)) + "#";
}

std::string_view line_around(std::string_view text, std::size_t offset) {
  const std::string_view from_start = text.substr(text.substr(0, offset).rfind('\n') + 1);
  return from_start.substr(0, from_start.find('\n'));
}

std::string syntax_suggestion(const std::string& problem, std::string_view line) {
  const bool in_brackets = contains(problem, "flow");
  if (contains(line.substr(0, line.find_first_not_of(" \t")), "\t")) return "indent with spaces, not tabs";
  if (line.starts_with("```")) return "remove the Markdown fences around the file";
  if (in_brackets && contains(line, "${{")) return "inside [] or {}, text with ${{ }} needs quotes";
  if (in_brackets) return "check the brackets and commas; inside them, text with any of ,[]{} needs quotes";
  if (contains(problem, "anchor") || contains(problem, "alias"))
    return "text that starts with * or & needs quotes";
  if (contains(problem, "escape")) return "in single quotes a backslash stays as it is";
  if (problem == YAML::ErrorMsg::MAP_VALUE) {
    return "check the indentation; text with `: ` in it needs quotes, or a `|` block";
  }
  return "check the indentation; text that starts with a quote or a bracket must be quoted as a whole";
}

Diagnostic explain(const YAML::Exception& error, const std::shared_ptr<const SourceText>& source,
                   std::size_t last_node) {
  const std::string& text = source->content;
  if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
    return {location_at(source, text.find_first_of("\"'", last_node + 1)),
            "a quote here, or after here, is never closed"};
  }
  const std::size_t end = text.find_last_not_of(" \t\n");
  const std::size_t offset =
      std::min(error.mark.is_null() ? last_node : static_cast<std::size_t>(error.mark.pos), end);
  return {location_at(source, offset), "this is not valid YAML: " + error.msg,
          syntax_suggestion(error.msg, line_around(text, offset))};
}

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

// Turns yaml-cpp's events into Nodes. Its own tree keeps repeated keys and allows alias cycles.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::shared_ptr<const SourceText> source, std::deque<Node>& nodes, Diagnostics& diagnostics)
      : source_(std::move(source)), nodes_(nodes), diagnostics_(diagnostics) {}

  // Null for a file with no document.
  const Node* build() {
    try {
      std::istringstream stream(with_sentinel(source_->content));
      YAML::Parser parser(stream);
      // OnDocumentStart() refuses whatever a second call finds.
      if (parser.HandleNextDocument(*this)) parser.HandleNextDocument(*this);
    } catch (const YAML::Exception& error) {
      diagnostics_.stop(explain(error, source_, offset_));
    }
    return root_;
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (root_ == nullptr) return;
    if (text_from(mark).starts_with("---")) {
      diagnostics_.stop(
          {locate(mark), "a second document starts here", "a file holds one document: remove the `---`"});
    }
    diagnostics_.stop({locate(mark), "this is outside the document above it",
                       "check its indentation, and the brackets before it"});
  }

  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Node& node = create(Node::Kind::null, mark);
    node.text = spelling_of_null(text_from(mark), expects_key());
    if (expects_key() && !node.text.empty()) node.kind = Node::Kind::scalar;
    add_leaf(node, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end())
      diagnostics_.stop({locate(mark), "this alias stands inside what it refers to"});
    spend(found->second.weight, locate(mark));
    attach(*found->second.node);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node& node = create(Node::Kind::scalar, mark);
    node.is_quoted = tag == "!";
    node.text = value;
    node.where.length = length_on_line(text_from(mark), value);
    if (value.find('\0') != std::string::npos) {
      diagnostics_.add(node.where, "text cannot hold a NUL character",
                       "in single quotes a backslash stays as it is");
    }
    add_leaf(node, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::list, mark, anchor);
  }

  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::mapping, mark, anchor);
  }

  void OnMapEnd() override { close(); }

 private:
  // What a node would cost if its aliases were written out.
  struct Weight {
    std::size_t nodes = 0;
    std::size_t text = 0;
  };
  struct Open {
    Node* node;
    YAML::anchor_t anchor;
    Weight before;
  };
  struct Anchored {
    const Node* node;
    Weight weight;
  };

  Location locate(const YAML::Mark& mark) const {
    return {.source = source_, .line = mark.line + 1, .column = mark.column + 1};
  }

  std::string_view text_from(const YAML::Mark& mark) const {
    const std::string_view text = source_->content;
    return text.substr(std::min(static_cast<std::size_t>(mark.pos), text.size()));
  }

  bool expects_key() const {
    return !open_.empty() && open_.back().node->kind == Node::Kind::mapping &&
           open_.back().node->items.size() % 2 == 0;
  }

  Node& create(Node::Kind kind, const YAML::Mark& mark) {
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

  void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    Node& node = create(kind, mark);
    if (open_.size() == limits::depth) {
      diagnostics_.stop({node.where, fmt::format("this nests deeper than the limit of {}", limits::depth)});
    }
    open_.push_back({.node = &node, .anchor = anchor, .before = spent_});
    spend({.nodes = 1}, node.where);
  }

  void close() {
    const Open done = open_.back();
    open_.pop_back();
    if (done.node->kind == Node::Kind::mapping) pair_up(*done.node);
    if (done.anchor != YAML::NullAnchor) {
      anchored_[done.anchor] = {done.node,
                                {spent_.nodes - done.before.nodes, spent_.text - done.before.text}};
    }
    attach(*done.node);
  }

  void add_leaf(const Node& node, YAML::anchor_t anchor) {
    const Weight weight{.nodes = 1, .text = node.text.size()};
    spend(weight, node.where);
    if (anchor != YAML::NullAnchor) anchored_[anchor] = {&node, weight};
    attach(node);
  }

  void attach(const Node& node) {
    if (open_.empty()) {
      root_ = &node;
    } else {
      open_.back().node->items.push_back(&node);
    }
  }

  void spend(Weight weight, const Location& where) {
    spent_.nodes += weight.nodes;
    spent_.text += weight.text;
    if (spent_.nodes <= limits::nodes && spent_.text <= limits::expanded_text) return;
    diagnostics_.stop(
        {where,
         fmt::format("with its aliases written out, the file passes the limit of {} values or {} of text",
                     limits::nodes, format_size(limits::expanded_text))});
  }

  // Until a mapping closes, its keys and values alternate in `items`.
  void pair_up(Node& mapping) {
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

  std::vector<const Node*> mappings_to_merge(const Node& key, const Node& value) {
    std::vector<const Node*> mappings = value.kind == Node::Kind::list ? value.items : std::vector{&value};
    if (std::erase_if(mappings, [](const Node* each) { return each->kind != Node::Kind::mapping; }) > 0) {
      diagnostics_.add(key.where, "`<<` takes a mapping, or a list of mappings",
                       "for example, `<<: *defaults`");
    }
    return mappings;
  }

  std::shared_ptr<const SourceText> source_;
  std::deque<Node>& nodes_;
  Diagnostics& diagnostics_;
  std::vector<Open> open_;
  std::unordered_map<YAML::anchor_t, Anchored> anchored_;
  Weight spent_;
  const Node* root_ = nullptr;
  std::size_t offset_ = 0;  // where the last node began
};

}  // namespace

Document Document::parse(std::string text, std::string name, Diagnostics& diagnostics,
                         std::size_t size_limit) {
  if (text.size() > size_limit) {
    diagnostics.stop({{std::make_shared<const SourceText>(SourceText{name, {}})},
                      "the file is larger than the limit of " + format_size(size_limit)});
  }
  const auto source =
      std::make_shared<const SourceText>(SourceText{std::move(name), normalise_text(std::move(text))});
  if (const auto fault = find_unreadable_text(source)) diagnostics.stop(*fault);

  Document document;
  document.root_ = TreeBuilder(source, document.nodes_, diagnostics).build();
  if (document.root_ == nullptr) document.root_ = &document.nodes_.emplace_back(Node{.where = {source}});
  return document;
}

}  // namespace ww::yaml
