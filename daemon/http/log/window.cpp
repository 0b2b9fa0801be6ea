#include "http/log/window.h"

#include <algorithm>

#include "store/log_lines.h"

namespace tw::http {
namespace {

// What the lines may take on average. A window always has room for one long command line.
constexpr std::int64_t kBytesPerLine = 300;
constexpr std::int64_t kLeastBytes = 4000;

std::int64_t bytes_for(int lines) { return lines == 0 ? 0 : std::max(lines * kBytesPerLine, kLeastBytes); }

// `text` is all that may be shown before the offset; it is `whole` when a line starts where it does.
std::size_t start_of_last_lines(std::string_view text, int lines, bool whole) {
  std::size_t start = 0;
  for (std::size_t at = text.size(); lines >= 0; --lines) {
    at = text.substr(0, at).rfind('\n');
    if (at == std::string_view::npos) return whole || start == text.size() ? 0 : start;
    start = at + 1;
  }
  return start;
}

std::size_t end_of_first_lines(std::string_view text, int lines, bool whole) {
  std::size_t end = 0;
  for (; lines > 0; --lines) {
    const std::size_t at = text.find('\n', end);
    if (at == std::string_view::npos) return whole || end == 0 ? text.size() : end;
    end = at + 1;
  }
  return end;
}

}  // namespace

LogWindow read_window(store::Store& store, const Step& step, std::int64_t offset, int before, int after) {
  offset = std::min(offset, step.log_size);
  const std::int64_t from = std::max<std::int64_t>(offset - bytes_for(before), 0);
  const std::int64_t to = std::min(offset + bytes_for(after), step.log_size);
  // One byte more tells whether a line starts at `from`.
  const std::int64_t lead = from > 0 ? 1 : 0;
  const store::LogChunk range = store::read_log_range(store, step.id, from - lead, to);
  const std::string_view text = range.bytes;
  if (std::ssize(text) < to - from + lead) return {};  // The log has been deleted.

  const std::size_t middle = offset - range.start;
  const bool line_starts_at_from = lead == 0 || text.front() == '\n';
  const std::size_t start =
      lead + start_of_last_lines(text.substr(lead, offset - from), before, line_starts_at_from);
  const std::size_t end = middle + end_of_first_lines(text.substr(middle), after, to == step.log_size);
  return {.start = range.start + static_cast<std::int64_t>(start),
          .bytes = std::string(text.substr(start, end - start)),
          .first_line = 1 + range.lines_before + std::ranges::count(text.substr(0, start), '\n'),
          .starts_in_mid_line = start > 0 && text[start - 1] != '\n'};
}

}  // namespace tw::http
