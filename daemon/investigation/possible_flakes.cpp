#include "investigation/possible_flakes.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "bisect/sighting.h"
#include "store/flakes.h"
#include "store/incidents.h"

namespace tw::investigation {
namespace {

bool have_probes_disagreed(store::Store& store, const Incident& incident) {
  std::map<std::tuple<std::string, ProbeDepth, bool>, ProbeOutcome> first_answers;
  return std::ranges::any_of(store::list_probe_outcomes(store, incident.id), [&](const Probe& probe) {
    const bool has_run = probe.outcome == ProbeOutcome::Passes || probe.outcome == ProbeOutcome::Fails ||
                         probe.remark == ProbeRemark::OtherError;
    if (!has_run || probe.is_control) return false;
    const auto first = first_answers.try_emplace({probe.revision, probe.depth, probe.alone}, probe.outcome);
    return first.first->second != probe.outcome;
  });
}

}  // namespace

bool may_be_a_flake_now(store::Store& store, const Incident& incident, std::span<const Symptom> symptoms,
                        const ShownCauses& shown) {
  if (incident.verdict == Verdict::Investigating || incident.verdict == Verdict::Machine ||
      !incident.is_open())
    return false;
  bool shows_a_test = false;
  for (const Symptom& symptom : symptoms) {
    const auto cause = shown.find(symptom.key());
    if (symptom.test.empty() || cause == shown.end()) continue;
    if (!bisect::is_same_error(cause->second->signature, symptom.signature) ||
        store::find_flake_record(store, incident.builder, symptom.test).flakes > 0)
      return true;
    shows_a_test = true;
  }
  return shows_a_test && have_probes_disagreed(store, incident);
}

}  // namespace tw::investigation
