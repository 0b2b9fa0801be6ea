#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace tw {

// An enumeration gets its spelling in JSON, SQL and the configuration from a function beside it:
//   constexpr auto enum_names(Colour) { return std::to_array<std::string_view>({"red", "green"}); }
template <typename E>
concept NamedEnum = requires(E value) { enum_names(value); };

template <NamedEnum E>
constexpr std::string_view name_of(E value) {
  return enum_names(value).at(static_cast<std::size_t>(value));
}

template <NamedEnum E>
constexpr std::optional<E> parse_enum(std::string_view name) {
  const auto names = enum_names(E{});
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (names[index] == name) return static_cast<E>(index);
  }
  return std::nullopt;
}

}  // namespace tw
