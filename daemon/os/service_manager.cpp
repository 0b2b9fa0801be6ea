#include "os/service_manager.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstddef>

#include "base/text.h"
#include "os/environment.h"

namespace tw::os {

ServiceManager::ServiceManager() : address_(variable("NOTIFY_SOCKET")) {
  if (address_.empty()) return;
  if (address_.front() == '@') address_.front() = '\0';
  const std::chrono::microseconds patience(parse_integer(variable("WATCHDOG_USEC")).value_or(0));
  if (const auto pulse = std::chrono::duration_cast<Duration>(patience / 4); pulse.count() > 0)
    pulse_ = pulse;
  for (const char* name : {"NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID"}) withhold_variable(name);
}

void ServiceManager::ready(std::string_view status) const {
  send("READY=1\nSTATUS=" + replace_all(printable(status), "\n", " "));
}

void ServiceManager::send(std::string_view message) const {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (address_.empty() || address_.size() >= sizeof address.sun_path) return;
  address_.copy(address.sun_path, address_.size());
  const int channel = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  sendto(channel, message.data(), message.size(), MSG_DONTWAIT, reinterpret_cast<const sockaddr*>(&address),
         offsetof(sockaddr_un, sun_path) + address_.size());
  close(channel);
}

}  // namespace tw::os
