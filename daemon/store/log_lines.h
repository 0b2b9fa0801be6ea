#pragma once

#include <cstdint>

#include "store/logs.h"

namespace tw::store {

// The step's output from `from` up to `to`, or up to its end.
LogChunk read_log_range(Store& store, std::int64_t step_id, std::int64_t from, std::int64_t to);

// Where that line of the step's output starts, counting from 1; the end of the output when it has fewer.
std::int64_t offset_of_line(Store& store, std::int64_t step_id, std::int64_t line);

}  // namespace tw::store
