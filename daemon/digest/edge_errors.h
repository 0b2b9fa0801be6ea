#pragma once

#include <set>
#include <string>
#include <string_view>

#include "digest/line_splitter.h"

namespace tw::digest {

// The messages of compilers and linkers, without what changes when a line moves.
struct EdgeErrors {
  std::set<std::string> all;
  std::set<std::string> further;  // Those that follow another in their edge, so that no digest has them.
};

// Reads a ninja log for all the errors of some edges, in bounded memory.
class EdgeErrorReader {
 public:
  explicit EdgeErrorReader(std::set<std::string, std::less<>> edges);
  EdgeErrorReader(const EdgeErrorReader&) = delete;
  EdgeErrorReader& operator=(const EdgeErrorReader&) = delete;

  void feed(std::string_view bytes) { lines_.feed(bytes); }
  EdgeErrors finish();

 private:
  void read(std::string_view line);

  std::set<std::string, std::less<>> edges_;
  LineSplitter lines_;
  EdgeErrors errors_;
  bool is_in_edge_ = false;
  std::string first_;  // Of the present edge.
};

}  // namespace tw::digest
