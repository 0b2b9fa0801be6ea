#include "model/address.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace tw {
namespace {

bool is_dotted_words(std::string_view text, std::string_view signs) {
  const auto is_allowed = [&](char each) {
    return std::isalnum(static_cast<unsigned char>(each)) != 0 || signs.find(each) != std::string_view::npos;
  };
  return std::ranges::all_of(split(text, '.'), [&](std::string_view word) {
    return !word.empty() && std::ranges::all_of(word, is_allowed);
  });
}

}  // namespace

bool is_mail_address(std::string_view text) {
  const std::size_t at = text.find('@');
  return at <= 64 && text.size() <= 254 && !text.starts_with('-') &&
         is_dotted_words(text.substr(0, at), "-_+='&#$*~") && is_dotted_words(text.substr(at + 1), "-");
}

}  // namespace tw
