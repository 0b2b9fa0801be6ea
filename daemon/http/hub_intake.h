#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "config/config.h"

namespace tw::http {

// Where a hub's server takes the requests of builders whose tokens are right. Each returns JSON.
struct HubIntake {
  using Handler = std::function<std::string(const config::RemoteBuilder&, std::string_view body)>;
  std::int64_t max_body_bytes = 0;
  Handler upload;
  Handler inventory;
};

}  // namespace tw::http
