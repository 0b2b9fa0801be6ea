#pragma once

#include <optional>
#include <string>
#include <vector>

#include "digest/finding.h"

namespace tw::digest {

// One line of a stack trace.
struct Frame {
  std::size_t index = 0;
  std::string text;      // Without addresses.
  std::string function;  // Empty when the trace has no symbols.
};

// The sanitizers' and LLVM's "#1 0x2 f() file:3", LLVM's "1  module 0x2 f() + 3", and gcc's "0x2 f()".
std::optional<Frame> parse_frame(const Evidence& evidence, std::size_t index);

// The top frames of the project's code in each trace below the evidence.
std::vector<std::vector<Frame>> own_traces(const Evidence& evidence, std::size_t most_frames);

// Those of the first trace.
std::vector<Frame> top_frames(const Evidence& evidence);

}  // namespace tw::digest
