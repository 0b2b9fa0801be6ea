#pragma once

#include <string>

#include "model/incident.h"
#include "store/store.h"

// Builds and incidents as a terminal shows them.
namespace tw::cli {

std::string describe(store::Store& store, const Build& build);
std::string describe(const Incident& incident);

}  // namespace tw::cli
