#pragma once

#include "http/hub_intake.h"
#include "hub/intake.h"
#include "os/lock.h"

namespace tw::service {

// What makes `serve` a hub. It holds the state folder, since it sends the alerts. For any thread.
class HubRole {
 public:
  // Throws InputError when another daemon holds the state folder. The configuration must outlive it.
  explicit HubRole(const config::Config& config);

  http::HubIntake intake();
  bool look_out() { return intake_.look_out(); }

 private:
  void refuse_when_full() const;

  const config::Config& config_;
  os::FileLock lock_;
  hub::Intake intake_;
};

}  // namespace tw::service
