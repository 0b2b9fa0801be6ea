#pragma once

#include "base/json.h"
#include "model/build.h"
#include "model/incident.h"

// The public JSON forms, which schemas/*.schema.json describe. The store keeps nested values in them too.
namespace tw {

Json time_json(const std::optional<Time>& time);

void to_json(Json& json, const Cause& cause);
void to_json(Json& json, const Digest& digest);
void to_json(Json& json, const Commit& commit);
void to_json(Json& json, const Port& port);
void to_json(Json& json, const Leftover& leftover);
void to_json(Json& json, const TestResults& tests);
void to_json(Json& json, const SlowEdge& edge);
void to_json(Json& json, const Step& step);
void to_json(Json& json, const Build& build);
void to_json(Json& json, const Suspect& suspect);
void to_json(Json& json, const Incident& incident);
void to_json(Json& json, const Probe& probe);

void from_json(const Json& json, Cause& cause);
void from_json(const Json& json, Digest& digest);
void from_json(const Json& json, Commit& commit);
void from_json(const Json& json, Leftover& leftover);
void from_json(const Json& json, TestResults& tests);
void from_json(const Json& json, SlowEdge& edge);
void from_json(const Json& json, Suspect& suspect);

}  // namespace tw
