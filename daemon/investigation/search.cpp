#include "investigation/search.h"

#include <algorithm>

#include "bisect/sighting.h"
#include "investigation/step_reading.h"
#include "store/flakes.h"
#include "store/incidents.h"
#include "store/passes.h"
#include "store/shared_culprits.h"

namespace tw::investigation {
namespace {

std::int64_t earlier_flakes(const steps::Context& context, const Incident& incident) {
  std::int64_t most = 0;
  for (const Cause& cause : incident.causes) {
    for (const std::string& name : bisect::flake_names(cause))
      most = std::max(most, store::find_flake_record(context.store, incident.builder, name).flakes);
  }
  return most;
}

std::vector<store::Pass> passes_of(const steps::Context& context, const Incident& incident,
                                   bool with_clean_passes) {
  std::vector<store::Pass> passes;
  for (const std::string& step : steps_in(incident)) {
    if (auto pass = store::find_pass(context.store, incident.builder, step))
      passes.push_back(std::move(*pass));
    if (!with_clean_passes) continue;
    if (auto pass = store::find_clean_pass(context.store, incident.builder, step))
      passes.push_back(std::move(*pass));
  }
  return passes;
}

bisect::Evidence evidence_of(const Probe& probe, std::size_t position, std::span<const Probe> probes) {
  const auto does_without_the_same = [&](const Probe& other) {
    return other.outcome == ProbeOutcome::Passes && other.remark == ProbeRemark::PartlyBuilt &&
           other.detail == probe.detail;
  };
  return {.position = position,
          .outcome = probe.outcome,
          .care = {.fresh = probe.depth != ProbeDepth::Incremental, .in_suite = !probe.alone},
          .remark = probe.remark,
          .is_doubtful = probe.remark == ProbeRemark::PartlyBuilt &&
                         std::ranges::none_of(probes, does_without_the_same)};
}

}  // namespace

bool is_answer(const Probe& probe) {
  return probe.outcome != ProbeOutcome::Running && probe.outcome != ProbeOutcome::Aborted;
}

bisect::Standard standard_for(const steps::Context& context, const Incident& incident) {
  const bool is_timeout =
      std::ranges::count(incident.causes, CauseKind::Timeout, &Cause::kind) == std::ssize(incident.causes);
  return bisect::standard_of_proof(is_timeout, static_cast<int>(context.settings.investigation.confirmations),
                                   earlier_flakes(context, incident));
}

struct Search::Facts {
  const git::Repository& repository;
  std::span<const Probe> probes;
  std::map<std::string, double> scores;
  double unranked = 1;
  std::set<std::string> passed_at;
  std::set<std::string> blamed_elsewhere;
};

Lead Search::next_move(const steps::Context& context, const git::Repository& repository,
                       const Incident& incident, const std::vector<Symptom>& symptoms,
                       const std::vector<Probe>& probes) {
  // What was seen before the machine was last found sound no longer counts.
  const auto baseline = std::find_if(probes.rbegin(), probes.rend(), [](const Probe& probe) {
    return probe.purpose == ProbePurpose::Baseline && is_answer(probe);
  });
  Facts facts{
      .repository = repository, .probes = {baseline.base(), probes.end()}, .passed_at = {incident.last_good}};
  for (const Suspect& suspect : incident.suspects) {
    facts.scores[suspect.commit.sha] = suspect.score;
    facts.unranked = std::min(facts.unranked, suspect.score);
  }
  for (const store::Pass& pass : passes_of(context, incident, true)) facts.passed_at.insert(pass.revision);
  if (!context.settings.peers.empty())
    facts.blamed_elsewhere = store::culprits_elsewhere(context.store, incident.builder);

  const config::Investigation& settings = context.settings.investigation;
  Lead lead = along(facts, range_of(repository, incident),
                    {.is_of_tests = std::ranges::none_of(symptoms, &std::string::empty, &Symptom::test),
                     .found_clean = incident.found_clean,
                     .standard = standard_for(context, incident),
                     .within_budget = std::ranges::count_if(facts.probes, is_answer) < settings.max_probes &&
                                      store::probe_time_of_build(context.store, incident.builder,
                                                                 *incident.first_build) < settings.max_time});

  // `git pull` makes the old branch the second parent, so that the puller's commits lie on the line itself.
  if (lead.move.conclusion == bisect::Conclusion::Culprit && lead.merge.empty() &&
      lead.at(0).sha != incident.range_start && repository.resolve(incident.range_start)) {
    const auto later = std::span(lead.range->commits()).subspan(lead.move.up_to);
    const auto joins = std::ranges::find_if(later, [&](const Commit& commit) {
      return commit.parents.size() > 1 && repository.is_ancestor(incident.range_start, commit.sha);
    });
    if (joins != later.begin() && joins != later.end() &&
        !repository.is_ancestor(incident.range_start, later.front().sha))
      lead.merge = joins->sha;
  }
  return lead;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as merges are nested, and each level costs a probe.
Lead Search::along(const Facts& facts, const Range& range, bisect::Case known) {
  known.line.clear();
  known.evidence.clear();
  for (const Commit& commit : range.commits()) {
    const auto score = facts.scores.find(commit.sha);
    known.line.push_back({.weight = score == facts.scores.end() ? facts.unranked : score->second,
                          .is_merge = commit.parents.size() > 1,
                          .has_passed = !known.is_side && facts.passed_at.contains(commit.sha),
                          .is_blamed = facts.blamed_elsewhere.contains(commit.sha)});
  }
  for (const Probe& probe : facts.probes) {
    const std::optional<std::size_t> position = range.position_of(probe.revision);
    if (position && is_answer(probe) && !probe.is_control)
      known.evidence.push_back(evidence_of(probe, *position, facts.probes));
  }
  Lead lead{&range, bisect::next_move(known)};
  if (!lead.move.is_at_merge) return lead;

  const Commit& merge = lead.at(lead.move.up_to);
  known.is_side = true;
  known.found_clean = false;
  known.care = lead.move.search_care;
  for (const std::string& parent : std::span(merge.parents).subspan(1)) {
    Lead side = along(
        facts, line(facts.repository, merge.parents.front(), parent, range.port_sources(lead.move.after)),
        known);
    if (side.move.conclusion == bisect::Conclusion::PassedAgain) continue;
    if (!side.move.conclusion || side.move.conclusion == bisect::Conclusion::Culprit) {
      side.move.reproduced = side.move.reproduced || lead.move.reproduced;
      side.merge = merge.sha;
      return side;
    }
    // The branch gives no answer, so the most that can be shown is that the failure came with the merge.
    if (lead.move.conclusion == bisect::Conclusion::Culprit)
      lead.move.conclusion = bisect::Conclusion::Hidden;
    break;
  }
  return lead;
}

const Range& Search::range_of(const git::Repository& repository, const Incident& incident) {
  return line(repository, incident.range_start, incident.first_revision, incident.port_sources);
}

const Range& Search::line(const git::Repository& repository, const std::string& start, const std::string& end,
                          const std::vector<std::string>& port_sources) {
  return ranges_.try_emplace(start + ".." + end, repository, start, end, port_sources).first->second;
}

bool widen_range(const steps::Context& context, const git::Repository& repository, Incident& incident,
                 const std::string& start, bool with_clean_passes) {
  std::optional<store::Pass> newest;
  for (store::Pass& pass : passes_of(context, incident, with_clean_passes)) {
    const bool is_earlier = pass.revision != start && repository.resolve(pass.revision) &&
                            repository.is_ancestor(pass.revision, start) &&
                            !(repository.resolve(incident.range_start) &&
                              repository.is_ancestor(incident.range_start, pass.revision));
    if (is_earlier && (!newest || repository.is_ancestor(newest->revision, pass.revision)))
      newest = std::move(pass);
  }
  if (!newest) return false;
  incident.range_start = newest->revision;
  incident.port_sources = newest->port_sources;
  return true;
}

}  // namespace tw::investigation
