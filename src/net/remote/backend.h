// Where a shared cache keeps its entries, "cas/<sha256>" and "ac/<key>". It does not judge what they hold.
#pragma once

#include <memory>

#include "net/http/client.h"

namespace ww::remote {

// Safe from several threads. Every fault but an absent entry is thrown.
class Backend {
 public:
  virtual ~Backend() = default;

  // Whether the entry is there.
  virtual bool get(const std::string& name, const ByteSink& sink) = 0;
  virtual bool has(const std::string& name, std::uint64_t size) = 0;
  virtual void put(const std::string& name, const http::Upload& content) = 0;
};

// `cancel` must outlive it.
std::unique_ptr<Backend> http_backend(std::string url, http::Settings settings, const Cancellation& cancel);
std::unique_ptr<Backend> folder_backend(fs::path folder, const Cancellation& cancel);

}  // namespace ww::remote
