#pragma once

#include <cstddef>
#include <string>

#include "model/digest.h"

namespace tw::digest {

inline constexpr std::size_t kOneCauseBytes = 2048;
inline constexpr std::size_t kManyCausesBytes = 4096;

// The digest on one screen, within the sizes above. Causes that don't fit get their headline, or are counted.
std::string to_text(const Digest& digest);

}  // namespace tw::digest
