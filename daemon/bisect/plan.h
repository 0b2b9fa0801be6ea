#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/incident.h"

// Decides, from the probes so far, what to probe next or what the verdict is. It keeps no state, so an
// investigation resumes from the stored probes.
//
// A probe is cheapest when it builds incrementally and runs the failed tests alone, and the search starts
// that way. Either shortcut can mislead. So a verdict needs a last round that is fresh, and where a careful
// probe contradicts a cheap one, all cheap evidence is dropped. docs/culprits.md gives the rules in full.
namespace tw::bisect {

// How much proof a failure needs.
struct Standard {
  int reruns = 1;         // Failures in a row before it is believed.
  int confirmations = 1;  // Rounds of "the parent passes, then the commit fails".
  int stale_rounds = 1;   // Rounds of "passes when fresh, then fails in the old folder".

  // So many runs with one result are as unlikely for a flake as the rounds that confirm a culprit.
  int runs_against_chance() const { return std::max(reruns, 2 * confirmations); }
};

Standard standard_of_proof(bool is_timeout, int confirmations, std::int64_t earlier_flakes);

// How a probe is run.
struct Care {
  bool fresh = false;     // It relies on nothing that earlier builds have left.
  bool in_suite = false;  // The failed tests run with the rest of their suite.

  bool operator==(const Care&) const = default;
};

// A revision on a first-parent line.
struct Position {
  double weight = 1;
  bool is_merge = false;
  bool has_passed = false;  // A build has passed the step here.
  bool is_blamed = false;   // Another builder has proven that it breaks something.
};

struct Evidence {
  std::size_t position = 0;
  ProbeOutcome outcome = ProbeOutcome::Fails;
  Care care;
  ProbeRemark remark = ProbeRemark::None;
  // It failed where a part of the project didn't build, and no pass shows that the test can do without that.
  bool is_doubtful = false;
};

struct Case {
  std::vector<Position> line;  // The first is the start of the search. The last is where it failed.
  bool is_side = false;        // The line is a merged branch, whose end is not yet known to fail.
  // The symptoms are named tests, which stay the same thing when their error changes.
  bool is_of_tests = false;
  bool found_clean = false;
  Care care;  // The least that counts.
  Standard standard;
  bool within_budget = true;
  std::vector<Evidence> evidence;  // Oldest first.
};

enum class Conclusion {
  Culprit,
  PassedAgain,  // For a side: its end passes.
  StaleFolder,
  GreenFailsToo,  // The start has passed before, and now fails when fresh.
  StartFails,
  StartHidden,
  Hidden,
  NotReproduced,
  Inconsistent,
  OutOfBudget,
};

struct Move {
  std::optional<Conclusion> conclusion;  // When there is none, probe `position` for `purpose`.
  std::size_t position = 0;
  ProbePurpose purpose = ProbePurpose::Rerun;
  Care care;                 // For that probe.
  Care search_care;          // The least that has turned out to give true answers.
  bool reproduced = false;   // It has failed again often enough to tell people.
  bool is_at_merge = false;  // It begins at the merge `up_to`, so its other parents come first.
  std::size_t after = 0;     // The culprit is in (after, up_to].
  std::size_t up_to = 0;
};

Move next_move(const Case& known);

// How many Baseline probes a machine fault is due after so many builds: at the 3rd, the 6th, the 12th...
int baselines_due(std::int64_t sightings);

}  // namespace tw::bisect
