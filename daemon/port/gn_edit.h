#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "port/gn_file.h"

namespace tw::port {

// Items are named by their index in GnList::items.
struct Insertion {
  std::string literal;  // With its quotes.
  std::optional<std::size_t>
      neighbour;  // Its neighbour in CMake: tells the section, and the place if unsorted.
  std::optional<std::size_t> heir_of;  // A removed item whose comments it takes over.
};

struct ListEdit {
  std::set<std::size_t> removals;
  std::vector<Insertion> insertions;
};

// The file's text after the edits, which are keyed by index in GnFile::lists. What `gn format` would leave
// alone it will leave alone afterwards, and nothing outside the edited lists changes.
std::string edit_gn(const GnFile& file, const std::map<std::size_t, ListEdit>& edits);

}  // namespace tw::port
