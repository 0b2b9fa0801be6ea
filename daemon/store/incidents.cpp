#include "store/incidents.h"

#include <algorithm>
#include <set>

#include "store/build_row.h"
#include "store/events.h"
#include "store/json_column.h"
#include "store/reverts.h"
#include "store/steps.h"

namespace tw::store {
namespace {

template <typename... Args>
std::vector<Incident> select_incidents(Store& store, std::string_view condition, const Args&... values) {
  static const std::string select =
      "SELECT id, builder, step, signature_version, verdict, explanation, first_build, last_build, "
      "fixed_build, first_revision, last_good, fixed_revision, opened_at, closed_at, revert_command, "
      "needs_port, acknowledged, muted, range_start, sightings, merge, resolution, merged_into, found_clean, "
      "possible_fix, set_aside, has_other_errors, culprit, suspects, cause, more_causes, fixed_causes, "
      "port_sources FROM incidents ";
  std::vector<Incident> incidents;
  for (sql::Query row = store.query(select + std::string(condition), values...); row.next();) {
    Incident& each = incidents.emplace_back();
    row.read(each.id, each.builder, each.step, each.signature_version, each.verdict, each.explanation,
             each.first_build, each.last_build, each.fixed_build, each.first_revision, each.last_good,
             each.fixed_revision, each.opened_at, each.closed_at, each.revert_command, each.needs_port,
             each.acknowledged, each.muted, each.range_start, each.sightings, each.merge, each.resolution,
             each.merged_into, each.found_clean, each.possible_fix, each.set_aside, each.has_other_errors);
    if (!row.get<std::string_view>(27).empty()) each.culprit = json_column<Commit>(row, 27);
    each.suspects = json_column<std::vector<Suspect>>(row, 28);
    each.cause() = json_column<Cause>(row, 29);
    std::ranges::move(json_column<std::vector<Cause>>(row, 30), std::back_inserter(each.causes));
    each.fixed_causes = json_column<std::vector<Cause>>(row, 31);
    each.port_sources = json_column<std::vector<std::string>>(row, 32);
  }
  for (Incident& each : incidents) each.revert = revert_of(store, each);
  return incidents;
}

}  // namespace

void save_incident(Store& store, Incident& incident) {
  sql::Transaction transaction(store);
  if (incident.id == 0) {
    incident.id = store.insert(
        "INSERT INTO incidents (builder, opened_at, first_build, step, signature, signature_version, "
        "verdict, explanation, first_revision, last_good, fixed_revision, revert_command, needs_port, "
        "suspects, cause, port_sources) VALUES (?, ?, ?, '', '', 0, '', '', '', '', '', '', 0, '', '', '')",
        incident.builder, incident.opened_at, incident.first_build);
  }
  store.execute(
      "UPDATE incidents SET step = ?, signature = ?, signature_version = ?, verdict = ?, explanation = ?, "
      "last_build = ?, fixed_build = ?, first_revision = ?, last_good = ?, fixed_revision = ?, closed_at = "
      "?, revert_command = ?, needs_port = ?, range_start = ?, sightings = ?, merge = ?, resolution = ?, "
      "merged_into = ?, found_clean = ?, possible_fix = ?, set_aside = ?, has_other_errors = ?, "
      "culprit = ?, suspects = ?, cause = ?, more_causes = ?, fixed_causes = ?, port_sources = ? WHERE id = "
      "?",
      incident.step, incident.cause().signature, incident.signature_version, incident.verdict,
      incident.explanation, incident.last_build, incident.fixed_build, incident.first_revision,
      incident.last_good, incident.fixed_revision, incident.closed_at, incident.revert_command,
      incident.needs_port, incident.range_start, incident.sightings, incident.merge, incident.resolution,
      incident.merged_into, incident.found_clean, incident.possible_fix, incident.set_aside,
      incident.has_other_errors,
      incident.culprit ? std::optional(dump_json(*incident.culprit)) : std::nullopt,
      dump_json(incident.suspects), dump_json(incident.cause()),
      dump_json(std::vector(incident.causes.begin() + 1, incident.causes.end())),
      dump_json(incident.fixed_causes), dump_json(incident.port_sources), incident.id);
  store.execute("DELETE FROM incident_signatures WHERE incident_id = ?", incident.id);
  for (const auto* causes : {&incident.causes, &incident.fixed_causes}) {
    for (const Cause& cause : *causes)
      store.execute("INSERT OR IGNORE INTO incident_signatures VALUES (?, ?)", incident.id, cause.signature);
  }
  transaction.commit();
}

std::optional<Incident> follow_incident(Store& store, std::int64_t id) {
  return find_incident(
      store, store.value<std::int64_t>("SELECT merged_into FROM incidents WHERE id = ?", id).value_or(id));
}

std::optional<Incident> find_incident(Store& store, std::int64_t id) {
  std::vector<Incident> found = select_incidents(store, "WHERE id = ?", id);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::vector<Incident> list_incidents(Store& store, std::int64_t limit, std::optional<std::int64_t> before) {
  return select_incidents(store, "WHERE id < ? AND merged_into IS NULL ORDER BY id DESC LIMIT ?",
                          before.value_or(kAboveAll), limit);
}

std::vector<Incident> open_incidents(Store& store, const std::string& builder) {
  return select_incidents(
      store, "INDEXED BY open_incidents WHERE builder = ? AND closed_at IS NULL ORDER BY id", builder);
}

std::vector<Incident> incidents_of_build(Store& store, const std::string& builder, std::int64_t number) {
  return select_incidents(store,
                          "WHERE builder = ?1 AND first_build <= ?2 AND coalesce(fixed_build, last_build) >= "
                          "?2 AND merged_into IS NULL ORDER BY id",
                          builder, number);
}

void save_suspects(Store& store, const Incident& incident) {
  store.execute("UPDATE incidents SET suspects = ?1 WHERE id = ?2 AND suspects != ?1",
                dump_json(incident.suspects), incident.id);
}

void move_to_incident(Store& store, std::int64_t from, std::int64_t to) {
  store.execute("UPDATE symptoms SET incident_id = ? WHERE incident_id = ?", to, from);
  store.execute("UPDATE culprit_reverts SET incident_id = ? WHERE incident_id = ?", to, from);
  store.execute("UPDATE events SET incident_id = ? WHERE incident_id = ?", to, from);
  store.execute("UPDATE incidents SET merged_into = ? WHERE merged_into = ?", to, from);
}

void set_acknowledged(Store& store, std::int64_t id, bool acknowledged) {
  store.execute("UPDATE incidents SET acknowledged = ? WHERE id = ?", acknowledged, id);
}

void set_muted(Store& store, std::int64_t id, bool muted) {
  store.execute("UPDATE incidents SET muted = ? WHERE id = ?", muted, id);
}

bool withdraw_culprit(Store& store, std::int64_t id) {
  sql::Transaction transaction(store);
  std::optional<Incident> incident = find_incident(store, id);
  if (!incident || !incident->culprit) return false;
  incident->explanation =
      "An operator has withdrawn " + short_sha(incident->culprit->sha) + " as the culprit.";
  add_event(store, EventKind::Withdrawn, *incident, incident->culprit->sha);
  incident->forget_culprit();
  save_incident(store, *incident);
  transaction.commit();
  return true;
}

void save_probe(Store& store, Probe& probe) {
  if (probe.id == 0) {
    probe.id = store.insert(
        "INSERT INTO probes (incident_id, revision, purpose, outcome, started_at, host) VALUES (?, ?, ?, ?, "
        "?, ?)",
        probe.incident_id, probe.revision, probe.purpose, probe.outcome, probe.started_at, probe.host);
  }
  if (!probe.finished_at) return;
  store.execute(
      "UPDATE probes SET outcome = ?, remark = ?, depth = ?, alone = ?, is_control = ?, detail = ?, "
      "finished_at = ? WHERE id = ?",
      probe.outcome, probe.remark, probe.depth, probe.alone, probe.is_control, probe.detail,
      probe.finished_at, probe.id);
}

std::vector<Probe> list_probe_outcomes(Store& store, std::int64_t incident_id) {
  std::vector<Probe> probes;
  for (sql::Query row =
           store.query("SELECT id, incident_id, revision, purpose, outcome, detail, started_at, finished_at, "
                       "host, remark, depth, alone, is_control FROM probes WHERE incident_id = ? ORDER BY id",
                       incident_id);
       row.next();) {
    Probe& probe = probes.emplace_back();
    row.read(probe.id, probe.incident_id, probe.revision, probe.purpose, probe.outcome, probe.detail,
             probe.started_at, probe.finished_at, probe.host, probe.remark, probe.depth, probe.alone,
             probe.is_control);
  }
  return probes;
}

std::vector<Probe> list_probes(Store& store, std::int64_t incident_id) {
  std::vector<Probe> probes = list_probe_outcomes(store, incident_id);
  for (sql::Query row = store.query("SELECT id FROM incidents WHERE merged_into = ?", incident_id);
       row.next();)
    std::ranges::move(list_probe_outcomes(store, row.get<std::int64_t>(0)), std::back_inserter(probes));
  std::ranges::sort(probes, {}, &Probe::id);
  std::set<std::int64_t> runs;
  std::erase_if(probes,
                [&](const Probe& probe) { return !runs.insert(probe.host.value_or(probe.id)).second; });
  for (Probe& probe : probes) probe.steps = list_steps(store, {.probe = probe.host.value_or(probe.id)});
  return probes;
}

Duration probe_time_of_build(Store& store, const std::string& builder, std::int64_t number) {
  return Duration(store
                      .value<std::int64_t>(
                          "SELECT sum(max(0, finished_at - started_at)) FROM incidents JOIN probes ON "
                          "incident_id = incidents.id WHERE builder = ?1 AND coalesce(fixed_build, "
                          "last_build) >= ?2 AND first_build = ?2 AND host IS NULL AND outcome != 'aborted'",
                          builder, number)
                      .value_or(0));
}

}  // namespace tw::store
