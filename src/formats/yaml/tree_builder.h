// Turns yaml-cpp's events into Nodes. Its own tree keeps repeated keys and allows alias cycles.
#pragma once

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/mark.h>

#include <unordered_map>

#include "formats/yaml/document.h"

namespace ww::yaml {

class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::shared_ptr<const SourceText> source, std::deque<Node>& nodes, Diagnostics& diagnostics)
      : source_(std::move(source)), nodes_(nodes), diagnostics_(diagnostics) {}

  // Null for a file with no document.
  const Node* root() const { return root_; }
  // Where the last node began.
  std::size_t offset() const { return offset_; }

  void OnDocumentStart(const YAML::Mark& mark) override;
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override;
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override;
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override;
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override;
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override;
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

  Location locate(const YAML::Mark& mark) const;
  std::string_view text_from(const YAML::Mark& mark) const;
  bool expects_key() const;
  Node& create(Node::Kind kind, const YAML::Mark& mark);
  void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor);
  void close();
  void add_leaf(const Node& node, YAML::anchor_t anchor);
  void attach(const Node& node);
  void spend(Weight weight, const Location& where);
  void pair_up(Node& mapping);
  std::vector<const Node*> mappings_to_merge(const Node& key, const Node& value);

  std::shared_ptr<const SourceText> source_;
  std::deque<Node>& nodes_;
  Diagnostics& diagnostics_;
  std::vector<Open> open_;
  std::unordered_map<YAML::anchor_t, Anchored> anchored_;
  Weight spent_;
  const Node* root_ = nullptr;
  std::size_t offset_ = 0;
};

}  // namespace ww::yaml
