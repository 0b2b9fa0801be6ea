#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/event.h"
#include "model/incident.h"
#include "store/store.h"

namespace tw::store {

// Call these inside the transaction that makes the event true. Its id and time are set here.
void add_event(Store& store, const Event& event);
void add_event(Store& store, EventKind kind, const Incident& incident, const std::string& text = "");

bool has_event(Store& store, std::int64_t incident_id, EventKind kind);

// Oldest first.
std::vector<Event> events_after(Store& store, std::int64_t id, std::int64_t limit);

}  // namespace tw::store
