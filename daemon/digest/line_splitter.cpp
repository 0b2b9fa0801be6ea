#include "digest/line_splitter.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "digest/regex.h"
#include "digest/unflatten.h"

namespace tw::digest {
namespace {

constexpr std::size_t kWindowBytes = 128 << 10;
constexpr std::size_t kMarkerBytes = 2 << 10;  // A marker this near the window's end may be incomplete.
constexpr std::size_t kFewestLostBreaks = 2;   // With fewer, the only line of a log is just that.
constexpr auto npos = std::string_view::npos;

bool has_control_codes(std::string_view text) { return text.find('\x1b') != npos || text.find('\0') != npos; }

// Colours and cursor moves, gcc's hyperlinks, character sets, and NUL.
std::string without_control_codes(std::string_view text) {
  static const Regex kCodes(R"(\x1b(?:\[[0-?]*[ -/]*[@-~]?|\][^\x07\x1b]*(?:\x07|\x1b\\)?|[()].?)?|\x00+)");
  return kCodes.replace_all(text, "");
}

// A byte order mark, and the time that a CI service puts before each line.
std::string_view without_prefix(std::string_view text) {
  static const Regex kPrefix(R"(^(?:\xEF\xBB\xBF|\xFF\xFE)?(?:\d{4}-\d\d-\d\dT[\d:.]+Z(?: |$))?)");
  const bool possible =
      text.starts_with('\xEF') || text.starts_with('\xFF') || (text.size() > 19 && text[10] == 'T');
  return possible ? text.substr(kPrefix.find(text)[0].size()) : text;
}

}  // namespace

void LineSplitter::feed(std::string_view bytes) {
  std::size_t next_feed = bytes.find('\n');
  std::size_t next_return = bytes.find('\r');
  std::size_t start = 0;
  for (std::size_t end = 0; (end = std::min(next_feed, next_return)) != npos; start = end + 1) {
    const bool by_return = end == next_return;
    end_line(bytes.substr(start, end - start), by_return);
    (by_return ? next_return : next_feed) = bytes.find(bytes[end], end + 1);
  }
  append(bytes.substr(start));
}

void LineSplitter::finish() {
  if (!buffer_.empty()) end_line({}, false);
  if (!first_ || find_lost_breaks(first_->text).size() < kFewestLostBreaks) return release_first();
  buffer_ = std::move(first_->text);
  offset_ = first_->offset;
  first_.reset();
  break_buffer(true);
}

void LineSplitter::append(std::string_view part) {
  while (buffer_.size() + part.size() >= kWindowBytes) {
    const std::size_t room = kWindowBytes - buffer_.size();
    buffer_ += part.substr(0, room);
    part.remove_prefix(room);
    flattened_ = started_ = true;
    release_first();
    break_buffer(false);
  }
  buffer_ += part;
}

void LineSplitter::end_line(std::string_view last_part, bool by_return) {
  std::string_view text = last_part;
  if (!buffer_.empty() || last_part.size() >= kWindowBytes) {
    append(last_part);
    text = buffer_;
  }
  const std::int64_t next_offset = offset_ + std::ssize(text) + 1;
  if (flattened_) {
    break_buffer(true);
  } else if (!after_return_ || text.find_first_not_of('\0') != npos) {
    pass_whole({text, offset_});
  }
  buffer_.clear();
  offset_ = next_offset;
  flattened_ = in_long_piece_ = false;
  after_return_ = by_return;
}

void LineSplitter::break_buffer(bool complete) {
  const std::string_view text = buffer_;
  const std::size_t limit = complete ? text.size() : text.size() - kMarkerBytes;
  std::size_t start = 0;
  const auto pass_until = [&](std::size_t end) {
    const std::string_view piece = trim(text.substr(start, end - start));
    if (!std::exchange(in_long_piece_, false) && !piece.empty())
      pass({piece, offset_ + (piece.data() - text.data())});
    start = end;
  };
  for (const std::size_t position : find_lost_breaks(text)) {
    if (position <= limit) pass_until(position);
  }
  if (complete || start < text.size() / 2) {
    pass_until(limit);
    in_long_piece_ = !complete;
  }
  buffer_.erase(0, start);
  offset_ += static_cast<std::int64_t>(start);
}

void LineSplitter::pass_whole(const Line& raw) {
  if (first_ || !started_) {
    if (trim(raw.text).empty()) return;
    if (!std::exchange(started_, true)) {
      first_ = KeptLine{std::string(raw.text), raw.offset};
      return;
    }
    release_first();
  }
  pass(raw);
}

void LineSplitter::release_first() {
  if (first_) pass(std::exchange(first_, std::nullopt)->view());
}

void LineSplitter::pass(Line raw) {
  if (has_control_codes(raw.text)) {
    cleaned_ = without_control_codes(raw.text);
    raw.text = cleaned_;
  }
  raw.text = without_prefix(raw.text);
  while (raw.text.ends_with(' ')) raw.text.remove_suffix(1);
  sink_(raw);
}

}  // namespace tw::digest
