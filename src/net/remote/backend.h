// A Backend is the folder or the server in which a shared cache keeps its entries, "cas/<sha256>" and
// "ac/<key>". It does not judge what they hold.
#pragma once

#include <memory>

#include "net/http/client.h"

namespace ww::remote {

struct Address {
  std::string url_or_folder;  // a folder is absolute
  bool writable = false;
  http::ClientSettings http;
  std::string bucket_url;  // where an s3:// address is served

  bool is_folder() const { return url_or_folder.starts_with('/'); }
};

// For "s3://bucket/prefix", with the keys, the region and the endpoint of the host's AWS_ variables. Throws
// Fault::input if those are incomplete.
Address bucket_address(Address address);

// Safe from several threads. Every fault but an absent entry is thrown.
class Backend {
 public:
  virtual ~Backend() = default;

  // Whether the entry is there.
  virtual bool get(const std::string& name, const ByteSink& sink) = 0;
  virtual bool has(const std::string& name, std::uint64_t size) = 0;
  virtual void put(const std::string& name, const http::Upload& content) = 0;
};

// `cancel` must outlive the backend.
std::unique_ptr<Backend> open_backend(const Address& address, const Cancellation& cancel);

}  // namespace ww::remote
