#include "investigation/incident_tracker.h"

#include <fmt/format.h>

#include <algorithm>

#include "investigation/build_result.h"
#include "investigation/further_errors.h"
#include "investigation/grouping.h"
#include "investigation/missing_ports.h"
#include "investigation/possible_flakes.h"
#include "investigation/reverts.h"
#include "investigation/suspects.h"
#include "investigation/verdicts.h"
#include "steps/outage.h"
#include "store/builders.h"
#include "store/builds.h"
#include "store/commits.h"
#include "store/events.h"
#include "store/flakes.h"
#include "store/incidents.h"
#include "store/passes.h"
#include "store/symptoms.h"
#include "workspace/build_graph.h"

namespace tw::investigation {
namespace {

// How an error is recognised when a newer version has changed all signatures.
bool looks_the_same(const Cause& old, const Cause& cause) {
  return old.step == cause.step && cause.tests.empty() &&
         (old.headline == cause.headline ||
          (!old.edges.empty() && !cause.edges.empty() && old.edges.front() == cause.edges.front()));
}

std::optional<Resolution> resolution_by(const bisect::Answer& answer, const Symptom& symptom) {
  if (answer.outcome == ProbeOutcome::Passes)
    return answer.remark == ProbeRemark::Absent ? Resolution::Removed : Resolution::Fixed;
  if (answer.remark == ProbeRemark::OtherError && symptom.test.empty()) return Resolution::Replaced;
  return std::nullopt;
}

// A probe may have built these edges already, as they are now.
bool are_up_to_date(const workspace::Project& project, const std::vector<std::string>& edges) {
  try {
    return workspace::BuildGraph(project).is_up_to_date(edges);
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

IncidentTracker::IncidentTracker(const steps::Context& context, const git::Repository& repository,
                                 const workspace::Project& project, const Build& build,
                                 const std::vector<steps::StepReport>& reports, const Origin& origin)
    : context_(context),
      repository_(repository),
      project_(project),
      build_(build),
      reports_(reports),
      origin_(origin),
      quarantine_(context, build),
      shown_(causes_by_symptom(build)) {
  std::map<std::int64_t, std::vector<Symptom>> by_incident;
  for (Symptom& symptom : store::open_symptoms(context.store, build.builder))
    by_incident[symptom.incident_id].push_back(std::move(symptom));
  for (auto& [id, symptoms] : by_incident) {
    known_.push_back({store::find_incident(context.store, id).value(), std::move(symptoms)});
    if (build.is_on_branch()) follow(known_.back());
  }

  std::vector<Symptom> of_the_code;
  for (Symptom& symptom : new_symptoms()) {
    shown_.at(symptom.key())->kind == CauseKind::Machine ? open({std::move(symptom)})
                                                         : of_the_code.push_back(std::move(symptom));
  }
  if (!of_the_code.empty()) open(std::move(of_the_code));
  if (disagrees_with_incremental_folder())
    workspace::start_afresh(context.workspace,
                            fmt::format("clean build {} has given another result", build.number));
}

// The periodic clean build runs in a checkout of its own. What it newly shows is left to the probes, if any.
bool IncidentTracker::disagrees_with_incremental_folder() const {
  if (build_.trigger != Trigger::Clean && build_.trigger != Trigger::Overtaken) return false;
  const auto has_ended = [](const Symptom& symptom) { return symptom.resolution.has_value(); };
  return (!opened_.empty() && !context_.settings.investigation.enabled) ||
         std::ranges::any_of(known_, [&](const Tracked& tracked) {
           return tracked.incident.is_open() && std::ranges::any_of(tracked.symptoms, has_ended);
         });
}

const steps::StepReport* IncidentTracker::report_of(const std::string& step) const {
  const auto found =
      std::ranges::find(reports_, step, [](const steps::StepReport& each) { return each.step.name; });
  return found == reports_.end() ? nullptr : &*found;
}

void IncidentTracker::follow(Tracked& tracked) {
  Incident& incident = tracked.incident;
  if (incident.signature_version != digest::kSignatureVersion) renew_signatures(tracked);
  std::map<std::string, std::vector<Symptom>> unseen;
  std::erase_if(tracked.symptoms, [&](const Symptom& symptom) {
    if (!shown_.contains(symptom.key())) unseen[symptom.step].push_back(symptom);
    return !shown_.contains(symptom.key());
  });
  for (Symptom& symptom : tracked.symptoms) symptom.last_build = build_.number;
  // Until its probes have ended, a pass in the incremental folder says nothing about it.
  const bool may_be_hidden =
      incident.found_clean && incident.verdict == Verdict::Investigating && !build_.clean;
  for (auto& [step, symptoms] : unseen) {
    if (!may_be_hidden) judge(incident, step, symptoms);
    std::ranges::move(symptoms, std::back_inserter(tracked.symptoms));
  }
  std::ranges::sort(tracked.symptoms, {}, &Symptom::id);

  tracked.is_seen = std::ranges::count(tracked.symptoms, build_.number, &Symptom::last_build) > 0;
  if (!tracked.is_seen) return;
  refresh_causes(tracked);
  if (!incident.has_other_errors && std::ranges::any_of(incident.causes, may_cover_errors))
    incident.has_other_errors =
        has_other_errors(context_.store, incident, build_.steps, last_build_of(context_, incident).steps);
  if (incident.culprit && incident.possible_fix.empty())
    incident.possible_fix = find_possible_fix(repository_, incident.culprit->sha,
                                              last_seen_at(context_, incident), build_.revision);
  if (incident.possible_fix.empty() && may_be_a_flake_now(context_.store, incident, tracked.symptoms, shown_))
    incident.possible_fix = build_.revision;
  if (!context_.settings.investigation.enabled) incident.possible_fix.clear();
  if (!incident.culprit) return;
  const std::string tip = store::find_builder(context_.store, build_.builder)->tip;
  tracked.stands_at_tip =
      incident.possible_fix.empty() && !may_be_fixed_between(repository_, incident, build_.revision, tip);
}

void IncidentTracker::renew_signatures(Tracked& tracked) const {
  if (!build_.digest) return;
  for (Cause& old : tracked.incident.causes) {
    const auto same = std::ranges::find_if(build_.digest->causes, [&](const Cause& cause) {
      return old.tests.empty()
                 ? looks_the_same(old, cause)
                 : cause.step == old.step && std::ranges::count(cause.tests, old.tests.front()) > 0;
    });
    if (same == build_.digest->causes.end()) continue;
    for (Symptom& symptom : tracked.symptoms) {
      if (symptom.signature == old.signature) symptom.signature = same->signature;
    }
    old.signature = same->signature;
    tracked.incident.signature_version = digest::kSignatureVersion;
  }
}

// Ends those symptoms of one step that the build shows to be gone.
void IncidentTracker::judge(const Incident& incident, const std::string& step,
                            std::span<Symptom> unseen) const {
  const steps::StepReport* report = report_of(step);
  if (report == nullptr) {
    const bool is_configured = std::ranges::count(build_.steps, step, &Step::name) > 0;
    if (is_configured || build_.digest) return;
    for (Symptom& symptom : unseen) symptom.resolution = Resolution::Removed;
    return;
  }
  if (report->step.result != Result::Failed && !report->passed()) return;
  const CauseIndex causes(incident.causes);
  const Build last =
      report->passed()
          ? Build()
          : store::find_build(context_.store, build_.builder, unseen.front().last_build).value_or(Build());
  const std::vector<bisect::Answer> answers =
      read_answers(context_, *report, unseen, causes, companions_in(last, step));
  const std::set<std::string_view> failed_edges(report->seen.digest.failed_edges.begin(),
                                                report->seen.digest.failed_edges.end());
  for (std::size_t index = 0; index < unseen.size(); ++index) {
    Symptom& symptom = unseen[index];
    if (answers[index].outcome == ProbeOutcome::Fails ||
        (answers[index].remark == ProbeRemark::OtherError && !symptom.test.empty())) {
      symptom.last_build = build_.number;
      continue;
    }
    symptom.resolution = resolution_by(answers[index], symptom);
    const Cause& cause = causes.of(symptom);
    if (!symptom.resolution && !cause.edges.empty() && bisect::is_build_failure(cause) &&
        !failed_edges.contains(cause.edges.front()) && are_up_to_date(project_, cause.edges))
      symptom.resolution = Resolution::Fixed;
  }
}

// Each cause is quoted as it was last seen, unless that would quote another incident's test.
void IncidentTracker::refresh_causes(Tracked& tracked) const {
  for (Cause& cause : tracked.incident.causes) {
    const auto shown = shown_.find(symptoms_in(cause).front().key());
    if (shown == shown_.end()) continue;
    const Cause& latest = *shown->second;
    cause.log_offset = latest.log_offset;
    const bool is_own = latest.tests.empty() || std::ranges::count(cause.tests, latest.tests.front()) > 0;
    // While they run, the probes must go on asking about the same edges.
    if (!is_own || latest.signature != cause.signature || tracked.incident.verdict == Verdict::Investigating)
      continue;
    std::string likely_reason = std::move(cause.likely_reason);
    cause = latest;
    cause.likely_reason = std::move(likely_reason);
  }
}

std::vector<Symptom> IncidentTracker::new_symptoms() const {
  if (!build_.digest) return {};
  std::map<std::string, const Incident*> known;
  std::set<std::string> known_causes;
  for (const Tracked& tracked : known_) {
    for (const Symptom& symptom : tracked.symptoms) {
      known.emplace(symptom.key(), &tracked.incident);
      known_causes.insert(symptom.step + symptom.signature);
    }
  }
  if (!build_.is_on_branch()) {
    // What the ordinary build of this revision has shown has had its incident, and may be fixed by now.
    const std::int64_t number = store::builds_listing(context_.store, build_.revision)[build_.builder].number;
    for (const Symptom& symptom : store::symptoms_of_build(context_.store, build_.builder, number))
      known.emplace(symptom.key(), nullptr);
  }
  // Beside a full disk or a lost network, a step's other errors mean nothing.
  std::set<std::optional<std::string>> unreliable_steps;
  for (const Cause& cause : build_.digest->causes) {
    if (cause.kind != CauseKind::Machine) continue;
    const auto incident = known.find(symptoms_in(cause).front().key());
    if (is_machine_fault(cause, incident == known.end() ? nullptr : incident->second))
      unreliable_steps.insert(cause.step);
  }

  std::vector<Symptom> symptoms;
  for (const Cause& cause : build_.digest->causes) {
    const bool is_machine = cause.kind == CauseKind::Machine;
    // Of too many tests, each build lists others.
    const bool is_sample = !cause.tests.empty() && cause.count > std::ssize(cause.tests);
    if (steps::is_outage(cause) || (!is_machine && unreliable_steps.contains(cause.step)) ||
        (is_sample && known_causes.contains(cause.step.value_or("") + cause.signature)))
      continue;
    for (Symptom& symptom : symptoms_in(cause)) {
      symptom.first_build = symptom.last_build = build_.number;
      if ((is_machine || !quarantine_.covers(symptom, cause)) && known.emplace(symptom.key(), nullptr).second)
        symptoms.push_back(std::move(symptom));
    }
  }
  return symptoms;
}

void IncidentTracker::open(std::vector<Symptom> symptoms) {
  Incident incident{.builder = build_.builder,
                    .causes = causes_with(build_.digest->causes, symptoms),
                    .signature_version = digest::kSignatureVersion,
                    .first_build = build_.number,
                    .last_build = build_.number,
                    .first_revision = build_.revision,
                    .opened_at = now(),
                    .found_clean = build_.trigger == Trigger::Clean || build_.trigger == Trigger::Overtaken};
  incident.step = incident.cause().step.value_or("");
  for (const steps::StepReport& report : reports_)
    quote_own_tests(context_, project_, report, incident, false);
  find_start(incident);
  if (incident.cause().kind == CauseKind::Machine) {
    incident.verdict = Verdict::Machine;
    incident.explanation =
        "This is a fault of the machine, not of a commit. The revision will be built again.";
  } else {
    incident.suspects = rank_suspects(context_, repository_, project_, incident, build_);
    note_missing_port(repository_, build_, incident, [&](const std::string& sha) {
      return std::ranges::any_of(incident.suspects,
                                 [&](const Suspect& suspect) { return suspect.commit.sha == sha; });
    });
    if (!context_.settings.investigation.enabled) {
      incident.verdict = incident.last_good.empty() ? Verdict::Preexisting : Verdict::Unknown;
      incident.explanation = "Investigations are turned off.";
    }
  }
  opened_.push_back({std::move(incident), std::move(symptoms)});
}

// The search starts where its steps last ran, since the symptoms weren't there then. The investigator moves
// the start back if they turn out to be older.
void IncidentTracker::find_start(Incident& incident) const {
  incident.range_start = origin_.cursor;
  incident.port_sources = origin_.port_sources;
  incident.last_good =
      store::find_pass(context_.store, build_.builder, incident.step).value_or(store::Pass()).revision;
  if (!build_.is_on_branch()) {
    incident.range_start = build_.revision;
    if (!incident.last_good.empty()) incident.last_good = build_.revision;
  }
  std::int64_t newest = 0;
  for (const std::string& step : steps_in(incident))
    newest = std::max(
        newest, store::last_run_of_step(context_.store, build_.builder, step, build_.number).value_or(0));
  const std::optional<Build> start =
      build_.is_on_branch() ? store::find_build(context_.store, build_.builder, newest) : build_;
  if (!start) return;
  incident.range_start = start->revision;
  incident.port_sources.clear();
  for (const Port& port : start->ports) incident.port_sources.push_back(port.source);
}

void IncidentTracker::write() {
  for (Tracked& tracked : known_) {
    if (build_.is_on_branch()) write(tracked);
  }
  for (auto& [incident, symptoms, is_seen, stands_at_tip] : opened_) {
    add_incident(context_, incident, symptoms);
    if (incident.verdict == Verdict::Investigating) continue;
    store::add_event(context_.store,
                     incident.verdict == Verdict::Machine ? EventKind::MachineFault : EventKind::Opened,
                     incident);
  }
  if (!build_.digest) return;
  for (const Cause& cause : build_.digest->causes) {
    for (const Symptom& symptom : symptoms_in(cause)) {
      if (!quarantine_.covers(symptom, cause)) continue;
      for (const std::string& name :
           symptom.test.empty() ? bisect::flake_names(cause) : std::vector{symptom.test})
        store::count_flake(context_.store, build_.builder, name);
    }
  }
}

void IncidentTracker::write(Tracked& tracked) const {
  // Read anew: an operator may have withdrawn its culprit meanwhile.
  Incident incident = store::find_incident(context_.store, tracked.incident.id).value();
  incident.causes = std::move(tracked.incident.causes);
  incident.signature_version = tracked.incident.signature_version;
  incident.possible_fix = tracked.incident.possible_fix;
  incident.has_other_errors = tracked.incident.has_other_errors;
  if (tracked.is_seen) {
    incident.last_build = build_.number;
    ++incident.sightings;
  }
  const CauseIndex causes(incident.causes);
  std::vector<Symptom> open;
  std::optional<Resolution> resolution;
  bool is_in_quarantine = incident.verdict != Verdict::Machine;
  for (Symptom& symptom : tracked.symptoms) {
    store::save_symptom(context_.store, symptom);
    // Only if all its symptoms are fixed is the incident.
    resolution = std::max(resolution, symptom.resolution);
    if (symptom.resolution) continue;
    is_in_quarantine = is_in_quarantine && quarantine_.covers(symptom, causes.of(symptom));
    open.push_back(symptom);
  }

  if (open.empty()) {
    incident.fixed_build = build_.number;
    incident.fixed_revision = build_.revision;
    if (incident.verdict == Verdict::Investigating && resolution == Resolution::Fixed &&
        incident.first_revision == build_.revision)
      return close_as_flake(context_, incident, tracked.symptoms);
    close_incident(context_, incident, resolution.value());
  } else if (tracked.is_seen && is_in_quarantine) {
    if (incident.is_open()) close_incident(context_, incident, Resolution::Quarantined);
  } else if (tracked.is_seen && !incident.is_open()) {
    reopen_incident(context_, incident);
  }
  save_with_symptoms(context_, incident, open);
  if (incident.is_open() && incident.culprit && tracked.stands_at_tip) tell_author(context_, incident);
}

std::vector<FailedTest> tests_to_watch(const steps::Context& context, const std::string& step) {
  std::vector<Symptom> symptoms = store::open_symptoms(context.store, context.settings.name);
  std::erase_if(symptoms, [&](const Symptom& symptom) { return symptom.step != step; });
  return order_for(context, symptoms).asked_after;
}

}  // namespace tw::investigation
