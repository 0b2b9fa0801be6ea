#pragma once

#include <string>
#include <vector>

#include "port/porter.h"

namespace tw::port {

// Where the CMake files of `tree` and the mirror name different sources now.
std::vector<Finding> find_drift(const Tree& tree, Mirror& mirror);

// The same for one folder that has a BUILD.gn. Throws SyntaxError.
std::vector<Finding> find_drift_in(const std::string& folder, const Tree& tree, Mirror& mirror);

}  // namespace tw::port
