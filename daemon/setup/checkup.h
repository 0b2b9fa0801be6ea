#pragma once

#include <functional>
#include <string>

#include "config/config.h"

namespace tw::setup {

struct Check {
  enum class State { Ok, Warning, Fault };
  State state = State::Ok;
  std::string subject;
  std::string detail;
  std::string remedy;
};

// Tries the tools, the remote, the state folder and the alert channels, and reports each
// as it is done. With `send`, each channel gets a test message.
void check_up(const config::Config& config, bool send, const std::function<void(const Check&)>& report);

}  // namespace tw::setup
