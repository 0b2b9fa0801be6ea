#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.h"
#include "base/time.h"
#include "model/build.h"
#include "model/revert.h"

namespace tw {

enum class Verdict { Investigating, Culprit, Flaky, Machine, Preexisting, Unknown };
constexpr auto enum_names(Verdict) {
  return std::to_array<std::string_view>(
      {"investigating", "culprit", "flaky", "machine", "preexisting", "unknown"});
}

struct Suspect {
  Commit commit;
  double score = 0;
  std::vector<std::string> reasons;
};

// Why an incident, or one of its symptoms, has ended.
enum class Resolution {
  Fixed,        // The very test or edge ran and passed.
  Flaked,       // It passed with nothing changed.
  Removed,      // The test, edge or step is gone.
  Quarantined,  // It may still fail, but that no longer counts. A culprit stays named.
  Reverted,     // Its culprit was reverted. What still fails has an incident of its own.
  Replaced,     // The error is gone, but its edge fails with another.
  Merged,       // It turned out to be a part of another incident.
};
constexpr auto enum_names(Resolution) {
  return std::to_array<std::string_view>(
      {"fixed", "flaked", "removed", "quarantined", "reverted", "replaced", "merged"});
}

// One thing to fix on one builder, from its first build to its fix. All that a build newly shows starts as
// one incident. Probes split it where its failures behave differently, and incidents with one culprit are
// merged.
struct Incident {
  std::int64_t id = 0;
  std::string builder;
  std::string step;  // That of the first cause.
  // Never empty. Each lists only this incident's tests. While it is open, those that no longer fail are in
  // `fixed_causes`.
  std::vector<Cause> causes = std::vector<Cause>(1);
  std::vector<Cause> fixed_causes;
  int signature_version = 0;
  Verdict verdict = Verdict::Investigating;
  std::string explanation;  // Why this verdict, in a sentence.

  std::optional<std::int64_t> first_build;  // None for a fault of the remote.
  std::optional<std::int64_t> last_build;
  std::optional<std::int64_t> fixed_build;
  std::string first_revision;             // Where it was first seen.
  std::string last_good;                  // Where its step last passed; empty when it never has.
  std::string range_start;                // Where the search for the culprit starts.
  std::vector<std::string> port_sources;  // The ports that were applied at range_start.
  std::int64_t sightings = 1;             // The builds, or polls, that have shown it.
  std::string fixed_revision;
  Time opened_at;
  std::optional<Time> closed_at;
  std::optional<Resolution> resolution;  // None while it is open, and where a hub has lost sight of it.
  std::optional<std::int64_t> merged_into;
  bool found_clean = false;  // A build from nothing showed it first, so an incremental one may hide it.
  std::string possible_fix;  // A commit that may have mended it, although it failed again after that.
  std::string set_aside;     // A culprit whose revert didn't help. The search leaves it out of each revision.

  std::vector<Suspect> suspects;  // The likeliest first; narrowed as the probes come in.
  std::optional<Commit> culprit;  // Its author is as .mailmap has it.
  std::string merge;              // The merge that brought the culprit in, if any.
  std::string revert_command;
  std::optional<Revert> revert;  // Read with the incident, but saved on its own.
  bool needs_port = false;       // It broke for want of a port: the owners' business, not an author's.
  // Behind its errors, its edges have shown others that its culprit, or its first build, doesn't explain.
  bool has_other_errors = false;
  bool acknowledged = false;
  bool muted = false;

  Cause& cause() { return causes.front(); }
  const Cause& cause() const { return causes.front(); }
  bool is_open() const { return !closed_at; }

  void forget_culprit() {
    verdict = Verdict::Unknown;
    culprit.reset();
    suspects.clear();
    merge.clear();
    revert_command.clear();
  }
};

// A Baseline asks whether the last green revision still passes while a machine fault keeps coming. A Revert
// runs all steps at a commit that reverts the culprit, and Fails also when something else breaks there.
enum class ProbePurpose { Rerun, CleanRerun, Bisect, Confirm, Baseline, Revert };
constexpr auto enum_names(ProbePurpose) {
  return std::to_array<std::string_view>({"rerun", "clean rerun", "bisect", "confirm", "baseline", "revert"});
}

// Fails and Passes speak of the incident's own cause. Skipped: another failure hid the answer.
enum class ProbeOutcome { Running, Fails, Passes, Skipped, Aborted };
constexpr auto enum_names(ProbeOutcome) {
  return std::to_array<std::string_view>({"running", "fails", "passes", "skipped", "aborted"});
}

// How much of what earlier builds have left a probe relies on.
enum class ProbeDepth {
  Incremental,
  Remade,  // What failed, and the generated files that it reads, were made again with no compiler cache.
  Clean,   // All was built from nothing.
};
constexpr auto enum_names(ProbeDepth) {
  return std::to_array<std::string_view>({"incremental", "remade", "clean"});
}

enum class ProbeRemark {
  None,
  Absent,       // It passes only in that the test or edge isn't there.
  OtherError,   // It is skipped because the same test or edge fails in another way.
  PartlyBuilt,  // The test ran although a part of the project didn't build.
};
constexpr auto enum_names(ProbeRemark) {
  return std::to_array<std::string_view>({"none", "absent", "other error", "partly built"});
}

// One run of what failed, at one revision: the evidence for a verdict.
struct Probe {
  std::int64_t id = 0;
  std::int64_t incident_id = 0;
  std::string revision;
  ProbePurpose purpose = ProbePurpose::Rerun;
  ProbeOutcome outcome = ProbeOutcome::Running;
  ProbeRemark remark = ProbeRemark::None;
  ProbeDepth depth = ProbeDepth::Incremental;
  bool alone = false;       // The failed tests ran without the rest of their suite.
  bool is_control = false;  // Other culprits were reverted for it, so it says nothing of `revision` itself.
  std::string detail;       // What hid the answer.
  Time started_at;
  std::optional<Time> finished_at;
  // The probe that this one was copied from when its incident was split. It lends its steps.
  std::optional<std::int64_t> host;
  std::vector<Step> steps;
};

}  // namespace tw
