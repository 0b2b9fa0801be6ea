#include "base/json.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"

namespace tw {

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json parse_json(std::string_view text, std::string_view what) {
  static constexpr int kMaxDepth = 100;
  const auto limit_depth = [what](int depth, Json::parse_event_t, Json&) {
    if (depth > kMaxDepth) throw InputError(fmt::format("{} nests deeper than {} levels", what, kMaxDepth));
    return true;
  };
  try {
    return Json::parse(text, limit_depth);
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("{} is not valid JSON: {}", what, error.what()));
  }
}

std::string valid_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return std::string(text);
  return Json::parse(dump_json(text)).get<std::string>();
}

}  // namespace tw
