#include "os/socket.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace tw::os {
namespace {

template <typename Transfer>
std::size_t transfer_before(Deadline deadline, pollfd readiness, Transfer transfer) {
  for (;;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Deadline::clock::now());
    if (left.count() <= 0) return 0;
    if (const ssize_t moved = transfer(); moved >= 0) return moved;
    if (errno != EAGAIN && errno != EINTR) return 0;
    poll(&readiness, 1, static_cast<int>(left.count()));
  }
}

}  // namespace

std::size_t Socket::read_some(std::span<char> buffer, Deadline deadline) {
  return transfer_before(deadline, {.fd = number(), .events = POLLIN},
                         [&] { return recv(number(), buffer.data(), buffer.size(), MSG_DONTWAIT); });
}

std::size_t Socket::write_some(std::string_view bytes, Deadline deadline) {
  return transfer_before(deadline, {.fd = number(), .events = POLLOUT}, [&] {
    return send(number(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  });
}

void Socket::drain(Deadline deadline) {
  shutdown(number(), SHUT_WR);
  for (std::array<char, 16384> unwanted{}; read_some(unwanted, deadline) > 0;) {
  }
}

void Socket::interrupt() { shutdown(number(), SHUT_RDWR); }

void reuse_address(int unbound) {
  const int on = 1;
  setsockopt(unbound, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
}

void widen_backlog(int listening) { listen(listening, SOMAXCONN); }

}  // namespace tw::os
