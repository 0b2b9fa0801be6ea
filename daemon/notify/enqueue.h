#pragma once

#include "notify/message.h"
#include "store/outbox.h"

namespace tw::notify {

// Gives the message its id and time, and makes it safe to send.
Message sealed(Message message, Time time);

// Adds a sealed message to the outbox. `address` holds the channel, recipient, role and incident.
store::Delivery enqueue(store::Store& store, store::Delivery address, const Message& message);

}  // namespace tw::notify
