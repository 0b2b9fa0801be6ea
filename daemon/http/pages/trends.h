#pragma once

#include <optional>
#include <span>
#include <vector>

#include "http/view.h"
#include "store/history.h"

// What a builder's recent builds add up to.
namespace tw::http::pages {

// Until the build whose running step this is should end, judged by its edges and by the earlier `runs`.
// None when nothing tells.
std::optional<Duration> time_left(const Step& running, Time time, std::span<const store::StepRun> runs);

// For trends.mustache: the pass rate, build time and commits per build, and a chart for the builds and for
// each step. `builds` is newest first. False when it is empty.
View trends_view(store::Store& store, std::span<const Build> builds);

}  // namespace tw::http::pages
