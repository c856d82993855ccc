// A Recording holds what one attempt of a step has asked for. It looks pins up, lets new ones be made, and
// judges the attempt.
#pragma once

#include <future>
#include <mutex>

#include "core/base/process.h"
#include "exec/downloads/secret_mask.h"
#include "exec/downloads/world.h"
#include "exec/proxy/handler.h"

namespace ww::downloads {

// The world gave no definite answer: an outage, a cut, a 5xx, a refused login. The script gets a failure and
// may go on, but nothing is pinned for it and the step's result is not kept.
struct DownloadFault : Error {
  explicit DownloadFault(const Error& cause, int http_status = 502, std::string url = {})
      : Error(cause), status(http_status), first_url(std::move(url)) {}
  int status;
  std::string first_url;  // the identity of the URL that the script began with, if redirects led from there
};

// A server asks the script to log in, or to come back later. The script gets that answer whole, but it is not
// pinned. It is a fault only if the script then gets no other answer for the URL.
struct InterimAnswer : Error {
  explicit InterimAnswer(proxy::Reply answer)
      : Error(Fault::unreachable, "it has no answer yet"), reply(std::move(answer)) {}
  proxy::Reply reply;
};

// Safe from several threads.
class Recording {
 public:
  // `secrets` are the step's, by name.
  Recording(const World& world, const StepPins& pins, const engine::StepContext& context,
            const Environment& secrets);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  const World& world() const { return world_; }
  const StepPins& pins() const { return pins_; }
  const lock::Lock& offered() const { return pins_.offered; }
  // The step's context, for work that ends with one request.
  engine::StepContext context_for(const Cancellation& cancel) const;
  // Reports downloads as the step's, with no secret in their URLs.
  const fetch::Observer& observer() const { return observer_; }

  SecretMask mask() const;
  // See SecretMask::add_earlier_values().
  void hide_earlier_secrets(const std::vector<std::string>& places, const Digest& file);
  std::string identity_of(const std::string& url) const { return mask().identity_of(url); }

  // The entry of this name, or else what `learn` makes. Steps that want the same thing take turns. If
  // `learn` throws Fault::unreachable, this notes a fault and throws a DownloadFault. An InterimAnswer
  // passes.
  lock::Entry pin(const lock::Key& name, const Cancellation& cancel,
                  const std::function<lock::Entry()>& learn);
  // A new answer for a URL is pinned only if the step ends well, or once this says that it is sound.
  void confirm(const lock::Key& name);
  // This new redirect has led to a file, so it is no part of a later fault.
  void note_sound_redirect(const lock::Key& redirect);
  // Gives a pin facts that it lacked.
  void amend(const lock::Key& name, const lock::Entry& entry);
  // Throws unless the step may ask the world about something new.
  void admit_new(const lock::Key& name) const;
  // For a pin that is this step's alone.
  void use(const lock::Key& name, const lock::Entry& entry);

  std::uint64_t bytes_left() const;
  // Counts new bytes against the limit, and throws if they exceed it.
  void charge(std::uint64_t bytes, const std::string& subject);
  [[noreturn]] void throw_too_large(const std::string& subject) const;

  // Opens a blob for sending, and checks it meanwhile.
  std::shared_ptr<File> open(const store::Blob& blob);

  void note(const std::string& text) const;
  // The script got a file from this URL, or by its redirects.
  void note_given(const std::string& url_identity);
  // Each of these three keeps the result out of the cache. The first is for a download that the script did
  // not get, and the others for a request that we do not pass on.
  void note_fault(const std::string& subject);
  void note_refusal(const std::string& reason);
  proxy::Reply refuse(int status, const std::string& reason);
  void note_rescue() { rescued_ = true; }
  // The step then fails with this, whatever its script makes of it.
  void fail(const Error& error);
  void throw_if_failed();

  // Adds to the result what the attempt learned, and after a success adds that to the recipe's pins.
  void conclude(engine::Result& result);

 private:
  std::optional<lock::Entry> find(const lock::Key& name);
  void keep(const lock::Key& name, const lock::Entry& entry);
  bool is_pinned(const lock::Key& name) const;
  void withdraw_redirects();
  void note_unmet_challenges();
  std::vector<std::string> not_made_up_for() const;
  void explain_failure(engine::Failure& failure) const;

  const World& world_;
  const StepPins& pins_;
  const engine::StepContext& context_;
  mutable std::mutex mask_mutex_;
  SecretMask mask_;
  // Of offered pins that spell out a part of a secret, by the names that hide it.
  std::map<lock::Key, lock::Key> unmasked_names_;
  fetch::Observer observer_;
  std::atomic<bool> rescued_ = false;
  mutable std::mutex mutex_;
  lock::Lock used_;
  std::set<std::string> challenged_;  // identities of URLs
  std::set<std::string> given_;       // likewise
  std::set<lock::Key> sound_redirects_;
  std::set<std::string> faults_;
  std::set<std::string> refusals_;
  std::uint64_t new_count_ = 0;
  std::uint64_t new_bytes_ = 0;
  std::optional<Error> failure_;
  std::map<Digest, std::future<fs::path>> checks_;
};

}  // namespace ww::downloads
