#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace tw::digest {

// Where lines began in a text whose line breaks became spaces, going by the tools' markers. In rising order.
std::vector<std::size_t> find_lost_breaks(std::string_view text);

}  // namespace tw::digest
