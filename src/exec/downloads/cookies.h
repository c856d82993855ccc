// Relays a server's cookies to a script. A value differs with each session and may be a login, so the script
// and the lock get an alias, and the server gets its own value back.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "exec/downloads/file_request.h"

namespace ww::downloads {

// The Set-Cookie lines of the answer to `request`, as the lock keeps them: with aliases, and with no date.
std::string pinned_cookies(const FileRequest& request, const std::string& lines);

// The key among a step's `pins` that answers a request. If several answers set cookies, the order of parallel
// downloads decides which ones a request has. So the server's cookies then choose only between different
// pins.
lock::Key key_in_replay(const lock::Lock& pins, const FileRequest& request);

// The cookies of one attempt. Safe from several threads.
class CookieJar {
 public:
  // Makes the first request of a trail again, and returns the Set-Cookie lines of its answer.
  using AskAgain = std::function<std::string(const Trail&)>;

  // The script was given these lines of pinned_cookies().
  void note_given(const Trail& trail, const std::string& pinned_lines);
  // The server has just sent these lines.
  void note_values(const FileRequest& request, const std::string& lines);
  // The trail as it goes to the server. A cookie that came from a pin has no value yet, so `ask_again` gets a
  // new one. Throws if the server would get anything but its own value.
  Trail with_values(Trail trail, const AskAgain& ask_again);

 private:
  struct Given {
    Trail trail;
    std::string domain;  // empty if it is for its own host alone
  };

  std::optional<std::string> value_of(const std::string& alias, const std::string& url,
                                      const AskAgain& ask_again);

  std::recursive_mutex mutex_;
  std::map<std::string, Given> given_;         // by alias
  std::map<std::string, std::string> values_;  // likewise
};

}  // namespace ww::downloads
