#include "investigation/second_search.h"

#include <algorithm>

#include "investigation/build_result.h"
#include "investigation/conclusion.h"
#include "investigation/grouping.h"
#include "investigation/possible_flakes.h"
#include "investigation/reverts.h"
#include "investigation/step_reading.h"
#include "investigation/suspects.h"
#include "investigation/verdicts.h"
#include "store/builds.h"
#include "store/incidents.h"
#include "store/symptoms.h"

namespace tw::investigation {
namespace {

struct Successor {
  Incident incident;
  std::vector<Symptom> symptoms;
};

// A new incident for symptoms that the old one no longer explains, with their causes as the last build has
// them.
Successor successor_of(const steps::Context& context, const git::Repository& repository, const Incident& old,
                       const std::vector<Symptom>& ended, const Range& range) {
  const Build build = last_build_of(context, old);
  std::vector<Cause> causes = build.digest.value_or(Digest()).causes;
  const ShownCauses shown = causes_by_symptom(build);
  std::ranges::copy(old.causes, std::back_inserter(causes));
  std::vector<Symptom> symptoms;
  symptoms.reserve(ended.size());
  for (const Symptom& symptom : ended) {
    const auto cause = shown.find(symptom.key());
    symptoms.push_back({.step = symptom.step,
                        .test = symptom.test,
                        .signature = cause == shown.end() ? symptom.signature : cause->second->signature,
                        .first_build = symptom.last_build,
                        .last_build = symptom.last_build});
  }

  const bool was_mended = ended.front().resolution == Resolution::Fixed;
  Incident next{.builder = old.builder,
                .causes = causes_with(causes, symptoms),
                .signature_version = digest::kSignatureVersion,
                .first_build = old.last_build,
                .last_build = old.last_build,
                .first_revision = range.commits().back().sha,
                .last_good = old.last_good,
                .range_start = was_mended ? old.possible_fix : old.range_start,
                .port_sources = was_mended
                                    ? range.port_sources(range.position_of(old.possible_fix).value_or(0))
                                    : old.port_sources,
                .opened_at = now(),
                .set_aside = was_mended ? "" : old.culprit->sha};
  next.suspects =
      rank_suspects(context, repository,
                    workspace::Project(context.workspace, repository, next.first_revision), next, build);
  std::erase_if(next.suspects, [&](const Suspect& suspect) { return suspect.commit.sha == next.set_aside; });
  return {std::move(next), std::move(symptoms)};
}

std::string next_possible_fix(const steps::Context& context, const git::Repository& repository,
                              const Dossier& dossier, const std::string& seen_at) {
  const Incident& incident = dossier.incident;
  if (incident.possible_fix == seen_at) {
    // A test that may be flaking now must go on failing before the old break is taken to stand.
    const auto is_rerun = [&](const Probe& probe) { return probe.revision == seen_at && is_answer(probe); };
    const std::ptrdiff_t reruns = std::ranges::count_if(dossier.probes, is_rerun) + 1;
    return reruns < standard_for(context, incident).runs_against_chance() ? seen_at : "";
  }
  if (incident.culprit) {
    std::string fix = find_possible_fix(repository, incident.culprit->sha, incident.possible_fix, seen_at);
    if (!fix.empty()) return fix;
  }
  const Build build = last_build_of(context, incident);
  const ShownCauses shown = causes_by_symptom(build);
  return may_be_a_flake_now(context.store, incident, dossier.symptoms, shown) ? seen_at : "";
}

void pass_over(const steps::Context& context, const git::Repository& repository, const Dossier& dossier,
               const std::string& seen_at) {
  const std::string next_fix = next_possible_fix(context, repository, dossier, seen_at);
  const bool stands = next_fix.empty() && stands_at_tip(context, dossier.incident);
  sql::Transaction transaction(context.store);
  Incident incident = store::find_incident(context.store, dossier.incident.id).value();
  incident.possible_fix = next_fix;
  store::save_incident(context.store, incident);
  if (stands && incident.culprit) tell_author(context, incident);
  transaction.commit();
}

}  // namespace

void check_possible_fix(const steps::Context& context, git::Repository& repository, Dossier& dossier) {
  Incident& old = dossier.incident;
  const std::string seen_at = last_seen_at(context, old);
  if (!repository.resolve(old.possible_fix) || !repository.resolve(seen_at) || dossier.symptoms.empty()) {
    old.possible_fix.clear();
    return store::save_incident(context.store, old);
  }
  const bool is_revert =
      old.culprit && repository.resolve(old.culprit->sha) &&
      undoes(repository, repository.commit(old.possible_fix), repository.commit(old.culprit->sha));
  // Its build may have been stopped because it hangs, and a mere chance of a fix isn't worth that.
  if (!is_revert && old.possible_fix != seen_at &&
      store::has_aborted_build_of(context.store, old.builder, old.possible_fix))
    return pass_over(context, repository, dossier, seen_at);
  const Range range(repository, old.range_start, seen_at, old.port_sources);
  const auto passes_alone = [&](const Probe& probe) {
    return probe.alone && probe.revision == old.first_revision && probe.outcome == ProbeOutcome::Passes;
  };
  const ProbeResult result =
      run_probe(context, repository, old, dossier.symptoms,
                {.revision = old.possible_fix,
                 .port_sources = range.port_sources(range.position_of(old.possible_fix).value_or(0)),
                 .purpose = old.possible_fix == seen_at ? ProbePurpose::Rerun : ProbePurpose::Bisect,
                 .in_suite = std::ranges::any_of(dossier.probes, passes_alone),
                 .excuse_machine = dossier.may_excuse_machine()});
  if (result.findings.empty()) return;

  std::map<Resolution, std::vector<Symptom>> ended;
  std::vector<Symptom> standing;
  for (std::size_t index = 0; index < dossier.symptoms.size(); ++index) {
    Symptom symptom = dossier.symptoms[index];
    const bool passes = result.findings[index].has_passed;
    // What the last build didn't get to see is left for a later one to judge.
    if (symptom.last_build == old.last_build && (passes || is_revert))
      symptom.resolution = passes ? Resolution::Fixed : Resolution::Reverted;
    (symptom.resolution ? ended[*symptom.resolution] : standing).push_back(symptom);
  }
  std::vector<Successor> successors;
  successors.reserve(ended.size());
  for (const auto& [resolution, symptoms] : ended)
    successors.push_back(successor_of(context, repository, old, symptoms, range));
  const std::string next_fix = is_revert ? "" : next_possible_fix(context, repository, dossier, seen_at);
  const bool stands =
      old.culprit && !standing.empty() && !is_revert && next_fix.empty() && stands_at_tip(context, old);

  sql::Transaction transaction(context.store);
  Probe probe = result.finished_with(result.findings.front());
  store::save_probe(context.store, probe);
  Incident incident = store::find_incident(context.store, old.id).value();
  incident.possible_fix = next_fix;
  for (auto& [resolution, symptoms] : ended) {
    for (Symptom& symptom : symptoms) store::save_symptom(context.store, symptom);
  }
  for (Successor& successor : successors) add_incident(context, successor.incident, successor.symptoms);
  if (standing.empty()) {
    incident.fixed_build = old.last_build;
    incident.fixed_revision = old.possible_fix;
    close_incident(context, incident, ended.rbegin()->first);
  }
  save_with_symptoms(context, incident, standing);
  if (stands && incident.culprit) tell_author(context, incident);
  transaction.commit();
}

}  // namespace tw::investigation
