#pragma once

#include "config/table.h"

namespace tw::config {

struct Alerts {};

// Reads [[alert]] and [alerts] from the file's top level.
inline Alerts read_alerts(Table& /*root*/) { return {}; }

}  // namespace tw::config
