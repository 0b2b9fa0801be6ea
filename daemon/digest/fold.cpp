#include "digest/fold.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace tw::digest {
namespace {

constexpr std::size_t kPatternBytes = 200;
constexpr std::size_t kFewNames = 3;

bool is_in_word(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || (byte & 0x80) != 0;
}

}  // namespace

std::string fold_names(const std::vector<std::string>& names) {
  if (names.size() <= 1) return names.empty() ? "" : names.front();
  if (names.size() <= kFewNames && join(names, ", ").size() <= kPatternBytes) return join(names, ", ");
  std::string_view head = names.front();
  for (const std::string& name : names)
    head = head.substr(0, std::ranges::mismatch(head, name).in1 - head.begin());
  while (!head.empty() && is_in_word(head.back())) head.remove_suffix(1);
  std::string_view tail = std::string_view(names.front()).substr(head.size());
  for (const std::string& name : names) {
    while (!std::string_view(name).substr(head.size()).ends_with(tail)) tail.remove_prefix(1);
  }
  while (!tail.empty() && is_in_word(tail.front())) tail.remove_prefix(1);
  std::string pattern = std::string(head) + "*" + std::string(tail);
  // A pattern that names no folder tells too little without an example.
  if (head.empty() || head.ends_with(":: ")) pattern += ", such as " + names.front();
  return truncate(pattern, kPatternBytes);
}

}  // namespace tw::digest
