#pragma once

#include <cstdint>

#include "base/error.h"

namespace tw::search {

struct Paging {
  static constexpr std::int64_t kMaxSize = 1000;

  std::int64_t page = 1;
  std::int64_t size = 25;

  // Throws InputError for a page or size out of range.
  std::int64_t skipped() const {
    if (page < 1 || page > 1'000'000) throw InputError("the page must be from 1 to 1000000");
    if (size < 1 || size > kMaxSize) throw InputError("the limit must be from 1 to 1000");
    return (page - 1) * size;
  }

  bool has_next(std::int64_t total) const { return total > page * size; }
};

}  // namespace tw::search
