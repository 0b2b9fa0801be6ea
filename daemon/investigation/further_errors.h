#pragma once

#include <span>

#include "model/incident.h"
#include "store/store.h"

// A digest has the first error of each edge. Those after it mostly follow from it, but one may be another
// commit's, and has no incident until the first is mended. While that may be so, no commit is cleared.
namespace tw::investigation {

bool may_cover_errors(const Cause& cause);

// Whether the incident's edges have further errors in the steps `shown` that they lack in `explained`, or
// have in `older` too.
bool has_other_errors(store::Store& store, const Incident& incident, std::span<const Step> shown,
                      std::span<const Step> explained, std::span<const Step> older = {});

}  // namespace tw::investigation
