#include "investigation/further_errors.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>

#include "digest/edge_errors.h"
#include "investigation/step_reading.h"

namespace tw::investigation {
namespace {

using Edges = std::set<std::string, std::less<>>;

digest::EdgeErrors errors_in(store::Store& store, std::span<const Step> steps, const std::string& name,
                             const Edges& edges) {
  digest::EdgeErrorReader reader(edges);
  for (const Step& step : steps) {
    if (step.name == name && step.result != Result::Passed)
      read_whole_log(store, step, [&](std::string_view bytes) { reader.feed(bytes); });
  }
  return reader.finish();
}

}  // namespace

bool may_cover_errors(const Cause& cause) {
  return cause.kind == CauseKind::Compile || cause.kind == CauseKind::Link;
}

bool has_other_errors(store::Store& store, const Incident& incident, std::span<const Step> shown,
                      std::span<const Step> explained, std::span<const Step> older) {
  std::map<std::string, Edges> by_step;
  for (const Cause& cause : incident.causes) {
    if (!may_cover_errors(cause)) continue;
    Edges& edges = by_step[cause.step.value_or(incident.step)];
    std::ranges::copy(cause.edges | std::views::take(kMostEdgesOfCause), std::inserter(edges, edges.end()));
  }
  return std::ranges::any_of(by_step, [&](const auto& entry) {
    const auto read = [&](std::span<const Step> steps) {
      return errors_in(store, steps, entry.first, entry.second);
    };
    const std::set<std::string> further = read(shown).further;
    if (further.empty()) return false;
    const std::set<std::string> before = read(older).all;
    return !std::ranges::includes(read(explained).all, further) ||
           std::ranges::any_of(further, [&](const std::string& error) { return before.contains(error); });
  });
}

}  // namespace tw::investigation
