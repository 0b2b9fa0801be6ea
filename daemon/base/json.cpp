#include "base/json.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"

namespace tw {

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json parse_json(std::string_view text, std::string_view what) {
  // The parser's own callback for this takes quadratic time over a list of objects.
  constexpr int kMaxDepth = 100;
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char each = text[at];
    if (each == '"') in_string = !in_string;
    if (in_string) {
      if (each == '\\') ++at;
    } else if (each == ']' || each == '}') {
      --depth;
    } else if ((each == '[' || each == '{') && ++depth > kMaxDepth) {
      throw InputError(fmt::format("{} nests deeper than {} levels", what, kMaxDepth));
    }
  }
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("{} is not valid JSON: {}", what, error.what()));
  }
}

std::string valid_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return std::string(text);
  return Json::parse(dump_json(text)).get<std::string>();
}

}  // namespace tw
