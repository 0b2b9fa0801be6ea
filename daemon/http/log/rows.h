#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "http/log/window.h"

namespace tw::http {

// Bytes of a log.
struct LogSpan {
  std::int64_t start = 0;
  std::int64_t end = 0;
};

// The line that holds `offset`; of a very long one, only the part around it.
LogSpan line_around(const LogWindow& window, std::int64_t offset);

// One numbered row for each line. The one that holds `focus` stands out, and has the anchor "#at".
// A template would take longer over these than the rest of the page does.
std::string rows_html(const LogWindow& window, std::optional<std::int64_t> focus, std::string_view highlight);

// The lines alone, for a <pre>.
std::string plain_rows_html(std::string_view text);

}  // namespace tw::http
