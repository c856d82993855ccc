// What one attempt of a step has asked for: it looks pins up, lets new ones be made, and judges the attempt.
#pragma once

#include <future>
#include <mutex>

#include "base/process.h"
#include "pinning/world.h"
#include "proxy/handler.h"

namespace ww::pinning {

// Safe from several threads.
class Recording {
 public:
  // `secrets` are the step's, by name.
  Recording(const World& world, const StepPins& pins, const engine::StepContext& context,
            Environment secrets);

  const World& world() const { return world_; }
  const StepPins& pins() const { return pins_; }
  const lock::Lock& offered() const { return pins_.offered; }
  // The step's, but for work that ends with one request.
  engine::StepContext context_for(const Cancellation& cancel) const;
  // It also notices that a later place saved a download.
  const fetch::Observer& observer() const { return observer_; }

  // Stands for a URL in the lock and in messages: with no login, query or secret.
  std::string identity_of(const std::string& url) const;

  // The entry of this name, or else what `learn` makes. Steps that want the same thing take turns.
  lock::Entry pin(const lock::DownloadName& name, const Cancellation& cancel,
                  const std::function<lock::Entry()>& learn);
  // Throws unless the step may ask the world about something new.
  void admit_new(const lock::DownloadName& name) const;
  // For a pin that is this step's alone.
  void use(const std::string& name, const lock::Entry& entry);

  std::uint64_t bytes_left() const;
  // Throws if that is more than was left.
  void charge(std::uint64_t bytes, const std::string& subject);
  [[noreturn]] void throw_too_large(const std::string& subject) const;

  // Sends a blob, and checks it meanwhile.
  proxy::Reply serve(const store::Blob& blob, const std::string& file);
  static proxy::Reply serve(const lock::PinnedRefusal& refusal);

  void note(const std::string& text) const;
  void note_rescue() { rescued_ = true; }
  // The step then fails with this, whatever its script makes of it.
  void fail(const Error& error);
  void throw_if_failed();

  // Adds to the result what the attempt learned, and after a success adds that to the recipe's pins.
  void conclude(engine::Result& result);

 private:
  std::optional<lock::Entry> find(const std::string& name);

  const World& world_;
  const StepPins& pins_;
  const engine::StepContext& context_;
  Environment secrets_;
  fetch::Observer observer_;
  std::atomic<bool> rescued_ = false;
  mutable std::mutex mutex_;
  lock::Lock used_;
  std::uint64_t new_count_ = 0;
  std::uint64_t new_bytes_ = 0;
  std::optional<Error> failure_;
  std::map<Digest, std::future<fs::path>> checks_;
};

}  // namespace ww::pinning
