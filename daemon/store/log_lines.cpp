#include "store/log_lines.h"

#include <algorithm>

namespace tw::store {

LogChunk read_log_range(Store& store, std::int64_t step_id, std::int64_t from, std::int64_t to) {
  LogChunk range{.start = from};
  for (std::int64_t at = from; at < to; at = from + std::ssize(range.bytes)) {
    const LogChunk chunk = read_chunk_at(store, step_id, at);
    if (chunk.bytes.empty()) break;
    const std::int64_t skipped = at - chunk.start;
    if (at == from) {
      range.lines_before =
          chunk.lines_before + std::count(chunk.bytes.begin(), chunk.bytes.begin() + skipped, '\n');
    }
    range.bytes.append(chunk.bytes, skipped, to - at);
  }
  return range;
}

std::int64_t offset_of_line(Store& store, std::int64_t step_id, std::int64_t line) {
  const auto start = store.value<std::int64_t>(
      "SELECT start FROM log_chunks WHERE step_id = ? AND lines_before < ? ORDER BY start DESC LIMIT 1",
      step_id, line - 1);
  if (!start) return 0;
  const LogChunk chunk = read_chunk_at(store, step_id, *start);
  std::size_t at = 0;
  for (std::int64_t passed = chunk.lines_before; passed < line - 1 && at < chunk.bytes.size(); ++passed) {
    at = std::min(chunk.bytes.find('\n', at), chunk.bytes.size() - 1) + 1;
  }
  return chunk.start + static_cast<std::int64_t>(at);
}

}  // namespace tw::store
