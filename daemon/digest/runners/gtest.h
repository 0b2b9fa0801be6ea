#pragma once

#include <optional>
#include <string_view>

namespace tw::digest {

// A line of GoogleTest's about one test: "[ RUN      ] Suite.Name".
struct GtestLine {
  enum class Event { Started, Passed, Failed } event;
  std::string_view name;
};

std::optional<GtestLine> parse_gtest_line(std::string_view text);

}  // namespace tw::digest
