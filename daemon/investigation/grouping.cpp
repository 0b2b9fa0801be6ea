#include "investigation/grouping.h"

#include <algorithm>
#include <map>

#include "base/log.h"
#include "digest/fold.h"
#include "store/incidents.h"
#include "store/passes.h"
#include "store/symptoms.h"

namespace tw::investigation {
namespace {

using CauseKey = std::pair<std::string, std::string>;

CauseKey key_of(const Cause& cause) { return {cause.step.value_or(""), cause.signature}; }

void set_causes(Incident& incident, std::vector<Cause> causes) {
  incident.causes = std::move(causes);
  incident.step = incident.cause().step.value_or(incident.step);
}

}  // namespace

std::vector<Cause> causes_with(std::span<const Cause> causes, std::span<const Symptom> symptoms) {
  std::map<CauseKey, std::vector<std::string>> tests;
  for (const Symptom& symptom : symptoms) {
    std::vector<std::string>& names = tests[{symptom.step, symptom.signature}];
    if (!symptom.test.empty()) names.push_back(symptom.test);
  }
  std::vector<Cause> kept;
  for (const Cause& cause : causes) {
    auto names = tests.extract(key_of(cause));
    if (!names) continue;
    Cause& own = kept.emplace_back(cause);
    if (own.tests == names.mapped()) continue;
    // A cause's count also covers the tests that were too many to list.
    own.count = std::ssize(names.mapped()) +
                (own.tests.size() == names.mapped().size() ? own.count - std::ssize(own.tests) : 0);
    own.tests = std::move(names.mapped());
    own.pattern = digest::fold_names(own.tests);
  }
  return kept;
}

void add_incident(const steps::Context& context, Incident& incident, std::span<Symptom> symptoms) {
  incident.id = 0;
  set_causes(incident, causes_with(incident.causes, symptoms));
  store::save_incident(context.store, incident);
  for (Symptom& symptom : symptoms) {
    symptom.incident_id = incident.id;
    store::save_symptom(context.store, symptom);
  }
}

void save_with_symptoms(const steps::Context& context, Incident& incident, std::span<const Symptom> open) {
  std::vector<Cause> standing = causes_with(incident.causes, open);
  if (!standing.empty()) {
    std::set<CauseKey> keys;
    for (const Cause& cause : standing) keys.insert(key_of(cause));
    std::ranges::copy_if(incident.causes, std::back_inserter(incident.fixed_causes),
                         [&](const Cause& cause) { return !keys.contains(key_of(cause)); });
    set_causes(incident, std::move(standing));
  } else {
    std::ranges::move(std::exchange(incident.fixed_causes, {}), std::back_inserter(incident.causes));
  }
  store::save_incident(context.store, incident);
}

Incident split_off(const steps::Context& context, const Incident& from, std::span<Symptom> symptoms) {
  Incident part = from;
  part.fixed_causes.clear();
  const std::string& step = symptoms.front().step;
  if (step != from.step)
    part.last_good = store::find_pass(context.store, from.builder, step).value_or(store::Pass()).revision;
  add_incident(context, part, symptoms);
  store::set_muted(context.store, part.id, from.muted);
  store::set_acknowledged(context.store, part.id, from.acknowledged);
  log::info("incident {}: a part behaves differently, and is now incident {}", from.id, part.id);
  return part;
}

Incident merge_incidents(const steps::Context& context, Incident proven, Incident other) {
  // The older one takes the place of the proven one, so that links and mail threads stay with it.
  Incident merged = proven;
  if (other.id < proven.id) {
    merged.id = other.id;
    std::swap(proven, other);
  }
  merged.causes = proven.causes;
  merged.fixed_causes = proven.fixed_causes;
  std::ranges::copy(other.causes, std::back_inserter(merged.causes));
  std::ranges::copy(other.fixed_causes, std::back_inserter(merged.fixed_causes));
  merged.first_revision = proven.first_revision;
  merged.last_build = std::max(proven.last_build, other.last_build);
  merged.sightings = std::max(proven.sightings, other.sightings);
  merged.has_other_errors = proven.has_other_errors || other.has_other_errors;

  other.closed_at = now();
  other.resolution = Resolution::Merged;
  other.merged_into = merged.id;
  store::save_incident(context.store, other);
  store::move_to_incident(context.store, other.id, merged.id);
  save_with_symptoms(context, merged, store::open_symptoms_of(context.store, merged.id));
  log::info("incident {} is a part of incident {}", other.id, merged.id);
  return store::find_incident(context.store, merged.id).value();
}

}  // namespace tw::investigation
