#include "investigation/build_result.h"

#include <algorithm>
#include <map>
#include <utility>

#include "bisect/sighting.h"
#include "investigation/quarantine.h"
#include "investigation/step_reading.h"
#include "store/builders.h"
#include "store/builds.h"
#include "store/history.h"
#include "store/incidents.h"
#include "store/passes.h"
#include "store/steps.h"
#include "store/symptoms.h"

namespace tw::investigation {
namespace {

constexpr std::int64_t kMostBuildsSettledAgain = 100;

bool is_failure(const Step& step) {
  return (step.result == Result::Failed || step.result == Result::Error) &&
         step.kind() != StepKind::Publish && step.kind() != StepKind::After;
}

// A suite that has only flaked has passed, as far as selection and later searches go.
void credit_flaky_suites(const steps::Context& context, const workspace::Project& project,
                         const Build& build) {
  for (const Step& step : build.steps) {
    const bool was_cut_short = std::ranges::any_of(build.digest->causes, [&](const Cause& cause) {
      return cause.step == step.name && bisect::is_build_failure(cause);
    });
    if (is_failure(step) && !was_cut_short) {
      record_pass(context, project, step.name, build.revision,
                  store::pending_ports(context.store, build.builder));
      if (build.clean)
        store::save_clean_pass(context.store, build.builder, step.name,
                               store::find_pass(context.store, build.builder, step.name).value());
    }
  }
}

}  // namespace

bool is_machine_fault(const Cause& cause, const Incident* incident) {
  if (incident == nullptr || incident->verdict == Verdict::Investigating)
    return cause.kind == CauseKind::Machine;
  return incident->verdict == Verdict::Machine;
}

void update_result(const steps::Context& context, Build& build) {
  if (build.result == Result::Aborted) return store::update_build(context.store, build);
  build.result = Result::Passed;
  build.flaky = false;
  if (!build.digest) return store::update_build(context.store, build);

  std::map<std::int64_t, Incident> incidents;
  std::map<std::string, const Incident*> by_symptom;
  for (const Symptom& symptom : store::symptoms_of_build(context.store, build.builder, build.number)) {
    const auto [incident, is_new] = incidents.try_emplace(symptom.incident_id);
    if (is_new) incident->second = store::find_incident(context.store, symptom.incident_id).value();
    by_symptom[symptom.key()] = &incident->second;
  }
  std::set<std::string> machine_steps;
  const Quarantine quarantine(context, build);
  bool all_flaky = true;
  for (Cause& cause : build.digest->causes) {
    for (const Symptom& symptom : symptoms_in(cause)) {
      const Incident* incident = by_symptom[symptom.key()];
      if (is_machine_fault(cause, incident)) machine_steps.insert(symptom.step);
      if (incident != nullptr) cause.likely_reason = incident->cause().likely_reason;
      all_flaky = all_flaky && ((incident != nullptr && incident->verdict == Verdict::Flaky) ||
                                quarantine.covers(symptom, cause));
    }
  }
  for (Step& step : build.steps) {
    const Result result = machine_steps.contains(step.name) ? Result::Error : Result::Failed;
    if (is_failure(step) && std::exchange(step.result, result) != result)
      store::update_step(context.store, step);
  }
  build.result = machine_steps.empty() ? Result::Failed : Result::Error;
  build.flaky = all_flaky && machine_steps.empty();
  store::update_build(context.store, build);
}

void update_results_of(const steps::Context& context, const workspace::Project& project,
                       const Incident& incident) {
  const std::int64_t last = incident.last_build.value();
  const std::optional<Build> newest = last_branch_build(context);
  for (std::int64_t number = std::max(*incident.first_build, last - kMostBuildsSettledAgain); number <= last;
       ++number) {
    std::optional<Build> build = store::find_build(context.store, incident.builder, number);
    if (!build || !build->digest || build->result == Result::Aborted) continue;
    update_result(context, *build);
    if (!newest || newest->number != number || build->result == Result::Error) continue;
    store::save_cursor(context.store, build->builder, build->revision,
                       store::pending_ports(context.store, build->builder));
    if (build->flaky) credit_flaky_suites(context, project, *build);
  }
}

void record_pass(const steps::Context& context, const workspace::Project& project, const std::string& step,
                 const std::string& revision, std::vector<std::string> port_sources) {
  const config::Test* test = context.settings.find_test(step);
  store::save_pass(context.store, context.settings.name, step,
                   {.revision = revision,
                    .port_sources = std::move(port_sources),
                    .fingerprint = test == nullptr ? "" : project.fingerprint(*test),
                    .ran_at = now()});
}

Build first_build_of(const steps::Context& context, const Incident& incident) {
  return store::find_build(context.store, incident.builder, incident.first_build.value()).value_or(Build());
}

Build last_build_of(const steps::Context& context, const Incident& incident) {
  return store::find_build(context.store, incident.builder, incident.last_build.value()).value_or(Build());
}

std::string last_seen_at(const steps::Context& context, const Incident& incident) {
  const std::vector<Build> builds =
      store::recent_builds(context.store, incident.builder, 1, incident.last_build.value() + 1);
  return builds.empty() ? incident.first_revision : builds.front().revision;
}

std::optional<Build> last_branch_build(const steps::Context& context) {
  for (std::optional<std::int64_t> before;;) {
    const std::vector<Build> builds = store::list_builds(context.store, context.settings.name, 1, before);
    if (builds.empty() || builds[0].trigger == Trigger::Import) return std::nullopt;
    before = builds[0].number;
    if (builds[0].is_on_branch()) return store::find_build(context.store, context.settings.name, *before);
  }
}

}  // namespace tw::investigation
