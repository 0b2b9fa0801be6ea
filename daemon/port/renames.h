#pragma once

#include <map>
#include <string>

#include "port/cmake_diff.h"
#include "port/tree.h"

namespace tw::port {

// The files that took the place of another in the same CMake list: the old name by the new one.
std::map<std::string, std::string> find_renames(const CmakeDiff& diff, const Tree& before, const Tree& after);

}  // namespace tw::port
