#pragma once

namespace tw::os {

// Keeps SIGTERM and SIGINT from ending the process. Call it before starting any thread.
void hold_stop_signals();

// Returns when one of them has arrived.
void wait_for_stop_signal();

}  // namespace tw::os
