#pragma once

#include <map>
#include <string>

#include "port/cmake_folder.h"
#include "port/gn_edit.h"
#include "port/gn_scope.h"

namespace tw::port {

// For each file of the CMake list that the GN list lacks, an Insertion that has only its neighbour: of the
// nearest files before and after it that GN has, the one whose name is more like its own.
std::map<std::string, Insertion> find_neighbours(const CmakeList& cmake, const SourceList& gn);

}  // namespace tw::port
