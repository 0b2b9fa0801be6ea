#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "config/alerts.h"
#include "notify/message.h"

namespace tw::notify {

// One try at delivering a message.
struct Parcel {
  const config::Channel& channel;
  const Message& message;
  std::string recipient;  // For mail.
  std::stop_token stop;
};

struct Outcome {
  enum class Kind {
    Accepted,
    Deferred,  // This recipient should be tried again.
    Down,      // The whole channel should.
    Refused,   // For good.
  };
  Kind kind = Kind::Accepted;
  std::string detail;
  std::string remedy;
  std::optional<Duration> retry_after;

  bool ok() const { return kind == Kind::Accepted; }
};

// Neither throws, and what they return holds no secret of the channel's.
Outcome send(const Parcel& parcel);
// Goes as far as it can without a message.
Outcome probe(const config::Channel& channel);

// The least time between two messages that the service asks for.
Duration pause_between_messages(const config::Channel& channel);

Role role_of(const config::Channel& channel);

}  // namespace tw::notify
