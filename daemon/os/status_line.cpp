#include "os/status_line.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "os/system.h"

namespace tw::os {

void StatusLine::show(std::string_view label, std::int64_t done, std::int64_t total) {
  const auto moment = std::chrono::steady_clock::now();
  if (moment < next_draw_) return;
  next_draw_ = moment + std::chrono::milliseconds(100);
  const int width = terminal_width();
  if (width == 0) return;
  std::string line = printable(label);
  if (total > 0) {
    constexpr std::int64_t kBarWidth = 24;
    const std::string filled(std::clamp<std::int64_t>(done * kBarWidth / total, 0, kBarWidth), '#');
    line = fmt::format("[{:-<{}}] {}/{} {}", filled, kBarWidth, done, total, line);
  }
  // The cursor goes back to the start, so that a log line overwrites this one.
  fmt::print(stderr, "\x1b[K{}\r", truncate(line, width - 1));
  drawn_ = true;
}

void StatusLine::clear() {
  if (std::exchange(drawn_, false)) std::fputs("\x1b[K", stderr);
}

}  // namespace tw::os
