#pragma once

#include <chrono>
#include <cstddef>
#include <span>
#include <string_view>

#include "os/descriptor.h"

namespace tw::os {

using Deadline = std::chrono::steady_clock::time_point;

// A connected socket that never waits past a deadline.
class Socket {
 public:
  explicit Socket(int connected) : socket_(connected, "take a connection") {}

  // Both return the number of bytes moved: 0 when the peer has gone or the deadline has passed.
  std::size_t read_some(std::span<char> buffer, Deadline deadline);
  std::size_t write_some(std::string_view bytes, Deadline deadline);

  // Says that no more will be written, and discards what still arrives: closing a socket with unread
  // input would destroy the answer on its way.
  void drain(Deadline deadline);

  // From any thread: makes every read and write return 0 at once.
  void interrupt();

  int number() const { return socket_.get(); }

 private:
  Descriptor socket_;
};

// Lets a restarted server bind its port at once, but never two servers at a time.
void reuse_address(int unbound);

// Lets as many connections wait to be accepted as the system allows.
void widen_backlog(int listening);

}  // namespace tw::os
