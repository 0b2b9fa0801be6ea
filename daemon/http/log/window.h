#pragma once

#include <cstdint>
#include <string>

#include "model/build.h"
#include "store/store.h"

namespace tw::http {

// A stretch of a step's output that is small enough for a page. It starts and ends between lines, unless a
// line is too long for that.
struct LogWindow {
  std::int64_t start = 0;
  std::string bytes;
  std::int64_t first_line = 1;
  bool starts_in_mid_line = false;

  std::int64_t end() const { return start + std::ssize(bytes); }
};

// Up to `before` lines that end before the one at `offset`, and up to `after` from that one on.
LogWindow read_window(store::Store& store, const Step& step, std::int64_t offset, int before, int after);

}  // namespace tw::http
