#include "store/events.h"

namespace tw::store {

void add_event(Store& store, const Event& event) {
  store.execute(
      "INSERT INTO events (kind, builder, incident_id, build_number, text, time) VALUES (?, ?, ?, ?, ?, ?)",
      event.kind, event.builder, event.incident_id, event.build_number, event.text, now());
}

void add_event(Store& store, EventKind kind, const Incident& incident, const std::string& text) {
  add_event(store, {.kind = kind,
                    .builder = incident.builder,
                    .incident_id = incident.id,
                    .build_number = incident.fixed_build ? incident.fixed_build : incident.last_build,
                    .text = text});
}

bool has_event(Store& store, std::int64_t incident_id, EventKind kind) {
  return store.value<bool>("SELECT 1 FROM events WHERE incident_id = ? AND kind = ?", incident_id, kind)
      .has_value();
}

std::vector<Event> events_after(Store& store, std::int64_t id, std::int64_t limit) {
  std::vector<Event> events;
  for (sql::Query row = store.query("SELECT id, kind, builder, incident_id, build_number, text, time FROM "
                                    "events WHERE id > ? ORDER BY id LIMIT ?",
                                    id, limit);
       row.next();) {
    Event& event = events.emplace_back();
    row.read(event.id, event.kind, event.builder, event.incident_id, event.build_number, event.text,
             event.time);
  }
  return events;
}

}  // namespace tw::store
