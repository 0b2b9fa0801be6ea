#pragma once

#include <stop_token>
#include <string>

#include "notify/channel.h"

namespace tw::notify {

// A GET of the address. What it returns holds nothing of that, or of the answer's body.
Outcome call_heartbeat(const std::string& url, const std::stop_token& stop = {});

}  // namespace tw::notify
