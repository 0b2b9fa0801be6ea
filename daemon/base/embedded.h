#pragma once

#include <span>
#include <string_view>

// Files that the build compiles into the binary, sorted by path.
namespace tw::embedded {

struct File {
  std::string_view path;
  std::string_view content;
};

std::span<const File> examples();
std::span<const File> migrations();
std::span<const File> schemas();
std::span<const File> web();

}  // namespace tw::embedded
