#include "digest/edge_errors.h"

#include <algorithm>

#include "base/text.h"
#include "digest/mask.h"
#include "digest/regex.h"

namespace tw::digest {
namespace {

constexpr std::size_t kMostErrors = 10'000;
constexpr std::size_t kMessageBytes = 400;

}  // namespace

EdgeErrorReader::EdgeErrorReader(std::set<std::string, std::less<>> edges)
    : edges_(std::move(edges)), lines_([this](const Line& line) { read(line.text); }) {}

EdgeErrors EdgeErrorReader::finish() {
  lines_.finish();
  return std::move(errors_);
}

void EdgeErrorReader::read(std::string_view line) {
  static const Regex kHeading(R"(^FAILED: (?:\[code=-?\d+\] )?)");
  static const Regex kMessage(R"((?:: (?:fatal )?error(?: [A-Z]+\d+)?: |: undefined reference to ).*)");
  if (const Match heading = kHeading.find(line)) {
    // An edge may have several outputs, and a name may have spaces.
    const std::string_view outputs = trim(line.substr(heading[0].size()));
    is_in_edge_ = edges_.contains(outputs) || edges_.contains(outputs.substr(0, outputs.find(' ')));
    first_.clear();
    return;
  }
  if (!is_in_edge_ || errors_.all.size() >= kMostErrors) return;
  const Match found = kMessage.find(line);
  if (!found) return;
  const std::string message = mask(found[0].substr(0, kMessageBytes));
  if (first_.empty()) first_ = message;
  if (message != first_) errors_.further.insert(message);
  errors_.all.insert(message);
}

}  // namespace tw::digest
