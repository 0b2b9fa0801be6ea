#pragma once

#include <optional>

#include "config/config.h"
#include "model/build.h"

// Both throw InputError when another daemon holds the state folder.
namespace tw::service {

// Polls, builds, investigates, alerts and serves until SIGTERM or SIGINT.
void run_daemon(const config::Config& config);

struct OnceOutcome {
  bool machine_fault = false;  // The poll or the bot itself has failed, or it was stopped.
  std::optional<Build> build;
};

// One poll, at most one build with its investigation, and one try at every alert that is due.
OnceOutcome run_once(const config::Config& config);

}  // namespace tw::service
