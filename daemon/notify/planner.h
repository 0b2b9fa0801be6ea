#pragma once

#include <optional>

#include "config/config.h"
#include "notify/message.h"
#include "store/outbox.h"

namespace tw::notify {

// Makes waiting messages of the new events, and of the reminders and summaries that are due. Events wait
// until none has come for `gather`, but at most three times that. Returns when more will be due.
std::optional<Time> plan(store::Store& store, const config::Config& config, Duration gather, Time time);

// Gives the message its id and time, and makes it safe to send.
Message sealed(Message message, Time time);

// Adds a sealed message to the outbox. `address` holds the channel, recipient, role and incident.
store::Delivery enqueue(store::Store& store, store::Delivery address, const Message& message);

}  // namespace tw::notify
