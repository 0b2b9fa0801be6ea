#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace tw::os {

// Reports to systemd, as sd_notify(3) describes. Where systemd isn't listening, it does nothing.
class ServiceManager {
 public:
  // Keeps the manager's address from the processes that are started from now on.
  ServiceManager();

  // `status` is shown by `systemctl status`.
  void ready(std::string_view status) const;
  void still_alive() const { send("WATCHDOG=1"); }

  // How often to call still_alive(); none when there is no watchdog.
  std::optional<Duration> pulse() const { return pulse_; }

 private:
  void send(std::string_view message) const;

  std::string address_;
  std::optional<Duration> pulse_;
};

}  // namespace tw::os
