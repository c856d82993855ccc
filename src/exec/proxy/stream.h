// The bytes of one connection, in both directions.
#pragma once

#include <string_view>

namespace ww::proxy {

// Nothing here throws, since OpenSSL calls it.
class Stream {
 public:
  virtual ~Stream() = default;
  // Sends what was written, then waits. Returns 0 at the end, or on any fault.
  virtual std::size_t read(char* buffer, std::size_t capacity) = 0;
  // May hold the data back until flush(). Both return whether the peer is still there.
  virtual bool write(std::string_view data) = 0;
  virtual bool flush() = 0;
};

}  // namespace ww::proxy
