#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "http/message.h"
#include "os/socket.h"

namespace tw::http {

// One client. It puts bounds of size and time on all that the client sends or is slow to take, which
// cpp-httplib doesn't. docs/api.md states them.
class Connection {
 public:
  explicit Connection(int socket) : socket_(socket) {}

  struct Head {
    std::string request_line;
    Fields headers;
  };
  // The next request up to its blank line; none when the client has gone or taken too long.
  // Throws Refusal for one that is too large, or whose body can't be told from the next request.
  std::optional<Head> read_head();

  std::string read_body(std::int64_t max_bytes);
  bool has_unread_body() const { return unread_body_ > 0; }

  bool write(std::string_view bytes);
  // Lets the last answer reach the client.
  void finish();

  // These two are for any thread.
  os::Deadline last_active() const { return last_active_; }
  void interrupt() { socket_.interrupt(); }

  int socket() const { return socket_.number(); }

 private:
  bool receive(os::Deadline deadline);

  os::Socket socket_;
  std::string received_;
  std::int64_t unread_body_ = 0;
  bool awaits_leave_to_send_ = false;
  std::atomic<os::Deadline> last_active_ = os::Deadline::clock::now();
};

}  // namespace tw::http
