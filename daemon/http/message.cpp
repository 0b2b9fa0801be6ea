#include "http/message.h"

#include <fmt/format.h>

#include "base/text.h"

namespace tw::http {
namespace {

std::string field(const Fields& fields, std::string_view name) {
  const auto found = fields.find(name);
  return found == fields.end() ? "" : found->second;
}

}  // namespace

std::string Request::parameter(std::string_view name) const { return field(parameters, name); }

std::string Request::header(std::string_view lower_case_name) const {
  return field(headers, lower_case_name);
}

std::optional<std::int64_t> Request::number(std::string_view name, std::int64_t least) const {
  // Far above any real value, and low enough that sums of them can't overflow.
  constexpr std::int64_t kMost = std::int64_t{1} << 60;
  const std::string text = parameter(name);
  if (text.empty()) return std::nullopt;
  const std::optional<std::int64_t> value = parse_integer(text);
  if (!value || *value < least) {
    throw InputError(
        fmt::format("{} takes a whole number from {} on, not \"{}\"", name, least, truncate(text, 40)));
  }
  return std::min(*value, kMost);
}

Response json_response(const Json& value, int status) {
  return {.status = status, .content_type = kJson, .body = dump_json(value) + '\n'};
}

Response redirect(const std::string& location) {
  return {.status = 302, .headers = {{"Location", location}}};
}

}  // namespace tw::http
