#include "http/log/terminal_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "http/view.h"

namespace tw::http {
namespace {

constexpr char kEscape = '\x1b';

// The length of the escape sequence that `text` starts with.
std::size_t sequence_length(std::string_view text) {
  if (text.starts_with("\x1b]")) {  // A link or a title, up to BEL or the next ESC.
    return std::min(text.find_first_of("\a\x1b", 2), text.size());
  }
  const bool control = text.starts_with("\x1b[");
  std::size_t length = control ? 2 : 1;
  while (length < text.size() && text[length] >= ' ' && text[length] < (control ? '@' : '0')) ++length;
  return std::min(length + 1, text.size());
}

std::string visible(std::string_view text) {
  std::string shown = html_text(text);
  std::erase(shown, '\a');
  std::ranges::replace(shown, '\r', '\n');
  return printable(shown);
}

// The nearest of the eight colours; the default for a grey.
int nearest_colour(std::int64_t red, std::int64_t green, std::int64_t blue) {
  const std::int64_t half = std::max({red, green, blue}) / 2;
  const int colour = (red > half ? 1 : 0) | (green > half ? 2 : 0) | (blue > half ? 4 : 0);
  return colour == 0 || colour == 7 ? -1 : colour;
}

int palette_colour(std::int64_t index) {
  if (index < 16) return static_cast<int>(index % 8);
  return index < 232 ? nearest_colour((index - 16) / 36, (index - 16) / 6 % 6, (index - 16) % 6) : -1;
}

}  // namespace

TerminalText::TerminalText(std::string_view highlight) : highlight_(to_lower(highlight)) {}

std::string TerminalText::html(std::string_view line) {
  std::string html;
  while (!line.empty()) {
    const std::string_view text = line.substr(0, line.find(kEscape));
    if (!text.empty()) append_styled(html, text);
    line.remove_prefix(text.size());
    const std::string_view sequence = line.substr(0, sequence_length(line));
    if (sequence.starts_with("\x1b[") && sequence.ends_with('m'))
      apply_style(sequence.substr(2, sequence.size() - 3));
    line.remove_prefix(sequence.size());
  }
  return html;
}

void TerminalText::apply_style(std::string_view codes) {
  const std::vector<std::string_view> parts = split(codes, ';');
  std::size_t at = 0;
  const auto next = [&] { return at < parts.size() ? parse_integer(parts[at++]).value_or(0) : 0; };
  while (at < parts.size()) {
    const std::int64_t code = next();
    if (code == 0 || code == 39) colour_ = -1;
    if (code == 0 || code == 1 || code == 22) bold_ = code == 1;
    if ((code >= 30 && code <= 37) || (code >= 90 && code <= 97)) colour_ = static_cast<int>(code % 10);
    if (code != 38 && code != 48) continue;
    const bool indexed = next() == 5;
    const std::int64_t first = next();
    const std::int64_t green = indexed ? 0 : next();
    const int colour = indexed ? palette_colour(first) : nearest_colour(first, green, next());
    if (code == 38) colour_ = colour;
  }
}

void TerminalText::append_styled(std::string& html, std::string_view text) const {
  if (bold_) html += "<b>";
  if (colour_ >= 0) html += fmt::format("<span class=\"c{}\">", colour_);
  std::size_t done = 0;
  if (!highlight_.empty()) {
    const std::string lower = to_lower(text);
    for (std::size_t at = 0; (at = lower.find(highlight_, done)) != std::string::npos;
         done = at + highlight_.size()) {
      html += visible(text.substr(done, at - done)) + "<mark>" + visible(text.substr(at, highlight_.size())) +
              "</mark>";
    }
  }
  html += visible(text.substr(done));
  if (colour_ >= 0) html += "</span>";
  if (bold_) html += "</b>";
}

std::string_view last_overwrite(std::string_view line) {
  while (line.ends_with('\r')) line.remove_suffix(1);
  return line.substr(line.rfind('\r') + 1);
}

}  // namespace tw::http
