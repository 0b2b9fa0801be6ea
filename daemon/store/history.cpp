#include "store/history.h"

#include <fmt/format.h>

#include "store/build_row.h"

namespace tw::store {
namespace {

// As the partial indexes of 004_pages.sql spell them.
constexpr std::string_view kGreen =
    "green_builds WHERE (result = 'passed' OR (result = 'failed' AND flaky)) AND trigger != 'rebuild at "
    "revision'";
constexpr std::string_view kRed =
    "red_builds WHERE result = 'failed' AND NOT flaky AND trigger != 'rebuild at revision'";

std::optional<Build> find_one(Store& store, std::string_view colour, std::string_view rest,
                              const std::string& builder, std::int64_t number) {
  sql::Query row =
      store.query(fmt::format("SELECT {} FROM builds INDEXED BY {} AND builder = ? AND {} LIMIT 1", kBuildRow,
                              colour, rest),
                  builder, number);
  return row.next() ? std::optional(read_build_row(row)) : std::nullopt;
}

std::optional<Build> last_of(Store& store, std::string_view colour, const std::string& builder) {
  return find_one(store, colour, "number < ? ORDER BY number DESC", builder, kAboveAll);
}

std::optional<Build> first_of(Store& store, std::string_view colour, const std::string& builder,
                              std::int64_t from) {
  return find_one(store, colour, "number >= ? ORDER BY number", builder, from);
}

}  // namespace

Standing find_standing(Store& store, const std::string& builder) {
  Standing standing{.last_green = last_of(store, kGreen, builder), .last_red = last_of(store, kRed, builder)};
  const std::optional<Build>& other = standing.is_red() ? standing.last_green : standing.last_red;
  standing.since = first_of(store, standing.is_red() ? kRed : kGreen, builder, other ? other->number : 0);
  return standing;
}

std::optional<Build> first_decided_build(Store& store, const std::string& builder, std::int64_t number) {
  std::optional<Build> green = first_of(store, kGreen, builder, number);
  std::optional<Build> red = first_of(store, kRed, builder, number);
  return green && (!red || green->number < red->number) ? green : red;
}

std::optional<Build> first_green_build(Store& store, const std::string& builder, std::int64_t number) {
  return first_of(store, kGreen, builder, number);
}

std::vector<Build> recent_builds(Store& store, const std::string& builder, std::int64_t limit,
                                 std::optional<std::int64_t> before) {
  std::vector<Build> builds;
  for (sql::Query row = store.query(
           fmt::format("SELECT {} FROM builds WHERE builder = ? AND number < ? ORDER BY number DESC LIMIT ?",
                       kBuildRow),
           builder, before.value_or(kAboveAll), limit);
       row.next();) {
    builds.push_back(read_build_row(row));
  }
  return builds;
}

std::optional<std::int64_t> previous_build_number(Store& store, const std::string& builder,
                                                  std::int64_t number) {
  return store.value<std::int64_t>("SELECT max(number) FROM builds WHERE builder = ? AND number < ?", builder,
                                   number);
}

std::optional<std::int64_t> next_build_number(Store& store, const std::string& builder, std::int64_t number) {
  return store.value<std::int64_t>("SELECT min(number) FROM builds WHERE builder = ? AND number > ?", builder,
                                   number);
}

}  // namespace tw::store
