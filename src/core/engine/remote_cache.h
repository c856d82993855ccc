// A cache that other machines share. Its faults are misses: none of these throws unless cancelled.
#pragma once

#include <optional>

#include "core/base/digest.h"

namespace ww::engine {

// Safe from several threads.
class RemoteCache {
 public:
  virtual ~RemoteCache() = default;

  // The key's output. Its listing is then in the store, but its files may wait for complete().
  virtual std::optional<Digest> find(const Digest& key) = 0;
  // Brings in the files that the store lacks, as far as it can.
  virtual void complete(const Digest& tree) = 0;
  // Whether it has failed to give a file that it promised, which it has then warned of itself.
  virtual bool met_gap() const = 0;
  // Shares a result in the background, if this run may write. `is_new` means that the step just ran.
  virtual void offer(const Digest& key, const Digest& output, bool is_new) = 0;
  // Waits until all that was offered is shared.
  virtual void flush() = 0;
};

}  // namespace ww::engine
