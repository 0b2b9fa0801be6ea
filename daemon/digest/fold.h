#pragma once

#include <string>
#include <vector>

namespace tw::digest {

// Names on one line: a few as they are, many as what they share, such as "obj/lib/IR/*.o".
std::string fold_names(const std::vector<std::string>& names);

}  // namespace tw::digest
