#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace tw::os {

// One line of progress on standard error that is redrawn in place. It draws only on a terminal.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { clear(); }

  // Shows a bar when `total` is known. Cheap to call often: it redraws ten times a second at most.
  void show(std::string_view label, std::int64_t done = 0, std::int64_t total = 0);
  void clear();

 private:
  std::chrono::steady_clock::time_point next_draw_;
  bool drawn_ = false;
};

}  // namespace tw::os
