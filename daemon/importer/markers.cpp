#include "importer/markers.h"

#include <re2/re2.h>

#include <algorithm>
#include <optional>

#include "base/text.h"

namespace tw::importer {
namespace {

constexpr std::string_view kStart = "INFO:";
constexpr std::size_t kLongestMarker = 256;

// A step's output may lack its last line feed, or the whole log its line breaks. Only the bot's own words can
// be told from output there; any other name must have a line to itself.
std::optional<Marker> parse_marker(std::string_view text, bool at_line_start, bool has_line_breaks) {
  static const RE2 kHead(R"(INFO:(\d{4}-[\d-]{5}T[\d:.]{8,18}Z?):root:)", RE2::Latin1);
  static const RE2 kKnown(
      R"(((?:pulling|syncing)\.\.\.|building|analyze|testing|(?:test|skip) \S+|committing changes|done)(\r*\n|$| ))",
      RE2::Latin1);
  static const RE2 kOther(R"(([ -~]{1,100}?) *\r*\n)", RE2::Latin1);
  re2::StringPiece rest(text.data(), text.size());
  re2::StringPiece stamp;
  if (!RE2::Consume(&rest, kHead, &stamp)) return std::nullopt;
  const std::optional<Time> time = parse_time({stamp.data(), stamp.size()});
  if (!time) return std::nullopt;

  const re2::StringPiece after_head = rest;
  re2::StringPiece name;
  re2::StringPiece ending;
  if (!RE2::Consume(&rest, kKnown, &name, &ending) || (ending == " " && has_line_breaks)) {
    rest = after_head;
    if (!at_line_start || !RE2::Consume(&rest, kOther, &name)) return std::nullopt;
  }
  return Marker{text.substr(0, text.size() - rest.size()), *time, {name.data(), name.size()}};
}

}  // namespace

void MarkerScanner::feed(std::string_view bytes) {
  buffer_ += bytes;
  if (buffer_.size() > kLongestMarker) scan(buffer_.size() - kLongestMarker);
}

void MarkerScanner::scan(std::size_t limit) {
  const std::string_view text = buffer_;
  std::size_t passed = 0;
  for (std::size_t at = text.find(kStart); at < limit; at = text.find(kStart, std::max(at + 1, passed))) {
    pass_output(text.substr(passed, at - passed));
    passed = at;
    if (const auto marker = parse_marker(text.substr(at, kLongestMarker), at_line_start_, has_line_breaks_)) {
      on_marker_(*marker);
      note_passed(marker->bytes);
      passed += marker->bytes.size();
    }
  }
  if (passed < limit) pass_output(text.substr(passed, limit - passed));
  buffer_.erase(0, std::max(passed, limit));
}

void MarkerScanner::pass_output(std::string_view bytes) {
  if (bytes.empty()) return;
  on_output_(bytes);
  note_passed(bytes);
}

void MarkerScanner::note_passed(std::string_view bytes) {
  at_line_start_ = bytes.ends_with('\n');
  has_line_breaks_ = has_line_breaks_ || contains(bytes, "\n");
}

}  // namespace tw::importer
