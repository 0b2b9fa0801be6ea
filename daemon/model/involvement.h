#pragma once

#include <cstdint>

#include "model/incident.h"

namespace tw {

// What one incident has to do with one commit.
struct Involvement {
  std::int64_t incident_id = 0;
  Verdict verdict = Verdict::Investigating;
  bool is_open = true;
  bool is_in_build = false;  // It is among the failures of the build that decides the commit's result.
  bool is_older = false;     // It was seen before any build had the commit.
  bool is_culprit = false;
  bool is_merge = false;  // The commit is the merge that brought the culprit in.
  bool is_suspect = false;
  bool needs_port = false;         // It broke for want of a port of this very commit.
  bool may_be_in_culprit = false;  // The culprit is a merge, and not known to be older than the commit.
  bool has_other_errors = false;   // See Incident.
  bool has_passed = false;         // A probe has passed at the commit.
};

}  // namespace tw
