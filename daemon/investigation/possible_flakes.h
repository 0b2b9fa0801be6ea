#pragma once

#include <span>

#include "investigation/step_reading.h"
#include "model/incident.h"
#include "store/store.h"

namespace tw::investigation {

// The incident's break may be mended, and a flake of the same test make it seem to stand in a later build.
// Signs of that are another error than before, an earlier flake, and probes of one revision that disagree.
bool may_be_a_flake_now(store::Store& store, const Incident& incident, std::span<const Symptom> symptoms,
                        const ShownCauses& shown);

}  // namespace tw::investigation
