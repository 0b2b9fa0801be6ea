#pragma once

#include <map>
#include <string>
#include <vector>

#include "bisect/plan.h"
#include "investigation/range.h"
#include "model/symptom.h"
#include "steps/context.h"

// Puts an incident's stored probes before bisect/plan.h, which knows only one line of commits. Where the
// failure begins at a merge, the search goes on along the merged branch.
namespace tw::investigation {

struct Lead {
  const Range* range = nullptr;  // The line that the move's positions are on.
  bisect::Move move;
  std::string merge;  // The merge on the branch that has brought that line in, if any.

  const Commit& at(std::size_t position) const { return range->commits()[position]; }
};

bool is_answer(const Probe& probe);

bisect::Standard standard_for(const steps::Context& context, const Incident& incident);

// What it keeps is only a cache.
class Search {
 public:
  Lead next_move(const steps::Context& context, const git::Repository& repository, const Incident& incident,
                 const std::vector<Symptom>& symptoms, const std::vector<Probe>& probes);
  const Range& range_of(const git::Repository& repository, const Incident& incident);

 private:
  struct Facts;
  Lead along(const Facts& facts, const Range& range, bisect::Case known);
  const Range& line(const git::Repository& repository, const std::string& start, const std::string& end,
                    const std::vector<std::string>& port_sources);

  std::map<std::string, Range> ranges_;
};

// Moves the start of the incident's range back to the last pass of one of its steps before `start`. Passes
// from nothing count only `with_clean_passes`. Returns false when there is none.
bool widen_range(const steps::Context& context, const git::Repository& repository, Incident& incident,
                 const std::string& start, bool with_clean_passes);

}  // namespace tw::investigation
