#include "http/log/rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "http/log/finder.h"
#include "http/log/terminal_text.h"

namespace tw::http {
namespace {

// About a screenful.
constexpr std::int64_t kLongLine = 1000;

}  // namespace

LogSpan line_around(const LogWindow& window, std::int64_t offset) {
  const std::string_view text = window.bytes;
  const std::size_t at = std::clamp(offset, window.start, window.end()) - window.start;
  const auto start = window.start + static_cast<std::int64_t>(text.substr(0, at).rfind('\n') + 1);
  const auto end = window.start + static_cast<std::int64_t>(std::min(text.find('\n', at), text.size()));
  if (end - start > kLongLine) return {offset, offset + 1};
  return {start, end + 1};
}

std::string rows_html(const LogWindow& window, std::optional<std::int64_t> focus,
                      std::string_view highlight) {
  TerminalText terminal(highlight);
  std::string html;
  std::int64_t number = window.first_line;
  for (const std::string_view line : split_lines(window.bytes)) {
    const std::int64_t start = window.start + (line.data() - window.bytes.data());
    const std::size_t line_feed =
        std::min(window.bytes.find('\n', start - window.start), window.bytes.size());
    const bool focused =
        focus && *focus >= start && *focus <= window.start + static_cast<std::int64_t>(line_feed);
    const bool continued = start == window.start && window.starts_in_mid_line;
    html += continued ? "<div" : fmt::format(R"(<div id="L{}")", number);
    html += focused ? R"( class="focus")" : looks_like_error(line) ? R"( class="alarm")" : "";
    html += fmt::format(R"(><a href="?line={0}#L{0}">{0}</a><span>)", number++);
    if (focused) {
      const std::size_t anchor =
          std::ssize(line) > kLongLine ? std::min(*focus - start, std::ssize(line)) : 0;
      html += terminal.html(line.substr(0, anchor)) + R"(<span id="at"></span>)";
      html += terminal.html(line.substr(anchor));
    } else {
      html += terminal.html(last_overwrite(line));
    }
    html += "</span></div>";
  }
  return html;
}

std::string plain_rows_html(std::string_view text) {
  TerminalText terminal;
  std::string html;
  for (const std::string_view line : split_lines(text)) html += terminal.html(last_overwrite(line)) + '\n';
  return html;
}

}  // namespace tw::http
