#include "hub/fields.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"

namespace tw::hub {

Fields::Fields(const Json& object, std::string path) : object_(&object), path_(std::move(path)) {
  if (object.is_object() || object.is_null()) return;
  throw InputError(
      fmt::format("{} is not an object", path_.empty() ? "the JSON" : path_.substr(0, path_.size() - 1)));
}

const Json& Fields::member(const char* key) const {
  static const Json absent;
  const auto found = object_->find(key);
  return found == object_->end() ? absent : *found;
}

std::int64_t Fields::count(const char* key) const {
  constexpr std::uint64_t kMost = 1'000'000'000'000'000;
  if (!has(key)) return 0;
  const Json& value = member(key);
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > kMost) {
    fail(key, fmt::format("is not a whole number from 0 to {}", kMost));
  }
  return value.get<std::int64_t>();
}

std::optional<Time> Fields::optional_time(const char* key) const {
  return has(key) ? std::optional(time(key)) : std::nullopt;
}

Time Fields::time(const char* key) const {
  const std::optional<Time> value = parse_time(text(key));
  if (!value) fail(key, "is not a time such as 2026-01-02T03:04:05.678Z");
  return *value;
}

std::string Fields::word(const char* key) const {
  constexpr std::size_t kLongest = 100;
  std::string value = text(key);
  if (value.size() > kLongest || escape_url(value) != value) {
    fail(key, fmt::format(R"(may hold only up to {} letters, digits, "-", "_" and ".")", kLongest));
  }
  return value;
}

std::string Fields::id(const char* key) const {
  std::string value = word(key);
  if (value.empty()) fail(key, "is missing");
  return value;
}

std::vector<Fields> Fields::objects(const char* key, std::size_t most) const {
  const Json& list = member(key);
  if (!list.is_array() && !list.is_null()) fail(key, "is not a list");
  if (list.size() > most) fail(key, fmt::format("has more than {} items", most));
  std::vector<Fields> items;
  for (const Json& item : list) items.emplace_back(item, fmt::format("{}{}[{}].", path_, key, items.size()));
  return items;
}

void Fields::fail(const char* key, const std::string& problem) const {
  throw InputError(path_ + key + ' ' + problem);
}

}  // namespace tw::hub
