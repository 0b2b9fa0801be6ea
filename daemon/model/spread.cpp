#include "model/spread.h"

namespace tw {

void to_json(Json& json, const Place& place) {
  json["builder"] = place.builder;
  json["state"] = name_of(place.state);
  json["incident"] = or_null(place.incident_id);
  json["build"] = or_null(place.build_number);
}

}  // namespace tw
