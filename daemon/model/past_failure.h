#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/incident.h"

namespace tw {

struct Sighting {
  std::string builder;
  std::int64_t number = 0;
  Time time;
};

// An incident, with how it ended.
struct Precedent {
  Incident incident;
  // What came in between its last red build and the one that closed it: the newest few, oldest first.
  std::vector<Commit> fixes;
  std::int64_t fix_count = 0;
};

// One cause, over all the builds whose digests have it.
struct PastFailure {
  CauseKind kind = CauseKind::Other;
  std::string headline;  // As last seen, like `text`.
  std::string text;      // The headline, the excerpt, the tests and the edges.
  Sighting first;
  Sighting last;
  std::int64_t builds = 0;
  std::vector<Precedent> incidents;  // The newest few.
};

struct PastFailures {
  std::int64_t total = 0;
  std::vector<PastFailure> page;
};

}  // namespace tw
