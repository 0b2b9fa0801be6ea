#pragma once

#include <vector>

#include "model/digest.h"

namespace tw::digest {

// The digest of a whole build. Causes of different steps stay apart, even with one signature.
Digest merge(std::vector<Digest> steps);

// Faults of the machine first, since they cast doubt on the rest; then by how early in a build the kind
// strikes, then by count. Equal causes keep their order.
void sort_by_importance(std::vector<Cause>& causes);

}  // namespace tw::digest
