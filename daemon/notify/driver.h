#pragma once

#include <chrono>

#include "notify/channel.h"
#include "notify/http_channel.h"

namespace tw::notify {

struct Driver {
  Outcome (*send)(const Parcel&);
  Outcome (*probe)(const config::Channel&) = probe_http;
  Duration pause = std::chrono::seconds(1);  // Between two messages.
};

// Each file of channels/ defines this for its kind. A kind that has none doesn't link.
template <config::ChannelKind kind>
Driver driver();

}  // namespace tw::notify
