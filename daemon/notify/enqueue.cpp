#include "notify/enqueue.h"

#include "base/crypto.h"

namespace tw::notify {

Message sealed(Message message, Time time) {
  message.id = message.thread = random_uuid();
  message.time = time;
  return cleaned(std::move(message));
}

store::Delivery enqueue(store::Store& store, store::Delivery address, const Message& message) {
  address.uuid = message.id;
  address.topic = message.topic;
  address.subject = message.subject();
  address.created_at = message.time;
  store::add_delivery(store, address, serialise(message));
  return address;
}

}  // namespace tw::notify
