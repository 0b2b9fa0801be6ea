#pragma once

#include <optional>

#include "config/config.h"
#include "store/store.h"

namespace tw::notify {

// Makes waiting messages of the new events, and of the reminders and summaries that are due. Events wait
// until none has come for `gather`, but at most three times that. Returns when more will be due.
std::optional<Time> plan(store::Store& store, const config::Config& config, Duration gather, Time time);

}  // namespace tw::notify
