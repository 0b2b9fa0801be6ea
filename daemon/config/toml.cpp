#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "config/table.h"

namespace tw::config {
namespace {

Node convert(const toml::node& source, std::string_view key, const toml::source_region& place) {
  Node node{.key = std::string(key), .line = static_cast<int>(place.begin.line)};
  if (const auto* text = source.as_string()) {
    node.value = text->get();
  } else if (const auto* number = source.as_integer()) {
    node.value = number->get();
  } else if (const auto* flag = source.as_boolean()) {
    node.value = flag->get();
  } else if (const auto* array = source.as_array()) {
    auto& items = node.value.emplace<Node::Array>().items;
    for (const toml::node& item : *array) items.push_back(convert(item, key, item.source()));
  } else if (const auto* table = source.as_table()) {
    auto& items = node.value.emplace<Node::Members>().items;
    for (const auto& [name, item] : *table) items.push_back(convert(item, name.str(), name.source()));
  }
  return node;
}

}  // namespace

Node parse_toml(std::string_view text, const std::string& file_name) {
  // toml++ recurses once for each part of a dotted key.
  constexpr std::ptrdiff_t kMaxDotsInLine = 1000;
  const std::vector<std::string_view> lines = split_lines(text);
  for (std::size_t index = 0; index < lines.size(); ++index) {
    if (std::count(lines[index].begin(), lines[index].end(), '.') <= kMaxDotsInLine) continue;
    throw InputError(
        fmt::format("{}:{}: more than {} dots on one line", file_name, index + 1, kMaxDotsInLine),
        "spread it over several lines");
  }
  try {
    const toml::table root = toml::parse(text);
    return convert(root, "", root.source());
  } catch (const toml::parse_error& error) {
    const std::size_t line = error.source().begin.line;
    const std::string shown = line >= 1 && line <= lines.size() ? truncate(trim(lines[line - 1]), 80) : "";
    // The line is left out where it might hold a secret address.
    const std::string_view key = split(shown, '=').front();
    throw InputError(
        fmt::format("{}:{}: not valid TOML at `{}`: {}", file_name, line, trim(key), error.description()),
        "write key = \"text\" with straight quotes, and save the file as UTF-8");
  }
}

}  // namespace tw::config
