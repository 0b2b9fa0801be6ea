#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/build.h"
#include "store/store.h"

// Reads a builder's past for the pages, without the cost of whole builds. The Builds that these give have
// no commits, ports, steps or digest.
namespace tw::store {

// What a builder's builds say of its branch. Errors, aborts and builds of old revisions say nothing.
struct Standing {
  std::optional<Build> last_green;
  std::optional<Build> last_red;
  std::optional<Build> since;  // The first of the present run of green builds, or of red ones.

  bool is_red() const { return last_red && (!last_green || last_red->number > last_green->number); }
};
Standing find_standing(Store& store, const std::string& builder);

// The first green or red build from `number` on, and the first green one.
std::optional<Build> first_decided_build(Store& store, const std::string& builder, std::int64_t number);
std::optional<Build> first_green_build(Store& store, const std::string& builder, std::int64_t number);

// Newest first.
std::vector<Build> recent_builds(Store& store, const std::string& builder, std::int64_t limit,
                                 std::optional<std::int64_t> before = std::nullopt);

std::optional<std::int64_t> previous_build_number(Store& store, const std::string& builder,
                                                  std::int64_t number);
std::optional<std::int64_t> next_build_number(Store& store, const std::string& builder, std::int64_t number);

}  // namespace tw::store
