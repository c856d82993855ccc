// The map from a step's key to the tree that it gave.
#pragma once

#include "core/store/store.h"

namespace ww::store {

// A damaged record, or one whose tree is gone, is a miss. A hit counts as a use, for trimming.
std::optional<Digest> find_result(const Store& store, const Digest& key);
// The same, but a tree that lacks any of its files is a miss too.
std::optional<Digest> find_whole_result(const Store& store, const Digest& key);
// The tree must already be stored, and so must the step's log if it has one.
void record_result(const Store& store, const Digest& key, const Digest& output,
                   const std::optional<Digest>& log = {}, bool is_from_elsewhere = false);
// Whether it was recorded as another machine's.
bool is_from_elsewhere(const Layout& layout, const Digest& key);
// The blob of that log.
std::optional<Digest> read_log_of(const Layout& layout, const Digest& key);

// What the record says, without looking at the tree or marking it as used.
std::optional<Digest> read_result(const Layout& layout, const Digest& key);

}  // namespace ww::store
