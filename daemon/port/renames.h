#pragma once

#include <map>
#include <string>

#include "port/cmake_diff.h"
#include "port/tree.h"

namespace tw::port {

struct Rename {
  std::string from;
  bool is_sure = false;  // By name or content. Otherwise the two are merely both empty.
};

// By new name: the files that took the place of another in the same CMake list.
std::map<std::string, Rename> find_renames(const CmakeDiff& diff, const Tree& before, const Tree& after);

}  // namespace tw::port
