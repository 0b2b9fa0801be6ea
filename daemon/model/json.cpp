#include "model/json.h"

#include "model/json_fields.h"

namespace tw {
namespace {

// A field that is absent or null keeps its default, so that values stored by older versions can be read.
template <typename T>
void read(const Json& json, const char* key, T& field) {
  if (const auto found = json.find(key); found != json.end() && !found->is_null()) found->get_to(field);
}

struct FieldsInto {
  Json& json;

  void operator()(const char* key, Time time) const { json[key] = format_time(time); }
  template <typename T>
  void operator()(const char* key, const T& value) const {
    json[key] = value;
  }
  template <typename T>
  void operator()(const char* key, const std::optional<T>& value) const {
    value ? (*this)(key, *value) : (*this)(key, nullptr);
  }
};

// An object that outgrows its room copies all its members, whole lists too.
Json object_with_room(std::size_t members) {
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(members);
  return json;
}

std::string read_text(const Json& json, const char* key) {
  std::string text;
  read(json, key, text);
  return text;
}

Json revert_json(const Revert& revert) {
  return {{"state", name_of(revert.state)},
          {"hold", revert.hold ? Json(name_of(*revert.hold)) : Json()},
          {"reason", revert.reason},
          {"commit", text_or_null(revert.commit)},
          {"url", text_or_null(revert.url)}};
}

}  // namespace

Json time_json(const std::optional<Time>& time) { return time ? Json(format_time(*time)) : Json(); }

void to_json(Json& json, const Cause& cause) {
  json["kind"] = name_of(cause.kind);
  json["headline"] = cause.headline;
  json["count"] = cause.count;
  json["excerpt"] = cause.excerpt;
  json["step"] = or_null(cause.step);
  json["log_offset"] = cause.log_offset;
  json["file"] = text_or_null(cause.file);
  json["line"] = cause.line > 0 ? Json(cause.line) : Json();
  json["signature"] = cause.signature;
  json["edges"] = cause.edges;
  json["tests"] = cause.tests;
  json["pattern"] = cause.pattern;
  json["files"] = cause.files;
  json["reproduce"] = cause.reproduce;
  json["likely_reason"] = text_or_null(cause.likely_reason);
}

void from_json(const Json& json, Cause& cause) {
  cause.kind = parse_enum<CauseKind>(read_text(json, "kind")).value_or(CauseKind::Other);
  read(json, "headline", cause.headline);
  read(json, "count", cause.count);
  read(json, "excerpt", cause.excerpt);
  if (std::string step = read_text(json, "step"); !step.empty()) cause.step = std::move(step);
  read(json, "log_offset", cause.log_offset);
  read(json, "file", cause.file);
  read(json, "line", cause.line);
  read(json, "signature", cause.signature);
  read(json, "edges", cause.edges);
  read(json, "tests", cause.tests);
  read(json, "pattern", cause.pattern);
  read(json, "files", cause.files);
  read(json, "reproduce", cause.reproduce);
  read(json, "likely_reason", cause.likely_reason);
}

void to_json(Json& json, const Digest& digest) {
  json["failed"] = digest.failed;
  json["failed_edges"] = digest.failed_edges;
  json["failed_tests"] = digest.failed_tests;
  json["causes"] = digest.causes;
}

void from_json(const Json& json, Digest& digest) {
  read(json, "failed", digest.failed);
  read(json, "failed_edges", digest.failed_edges);
  read(json, "failed_tests", digest.failed_tests);
  read(json, "causes", digest.causes);
}

void to_json(Json& json, const Commit& commit) {
  json = object_with_room(8);
  put_fields(commit, FieldsInto{json});
}

void from_json(const Json& json, Commit& commit) {
  read(json, "sha", commit.sha);
  read(json, "author", commit.author);
  read(json, "email", commit.email);
  read(json, "subject", commit.subject);
  commit.time = parse_time(read_text(json, "committed_at")).value_or(Time());
}

void to_json(Json& json, const Port& port) { put_fields(port, FieldsInto{json}); }

void to_json(Json& json, const Leftover& leftover) { put_fields(leftover, FieldsInto{json}); }

void from_json(const Json& json, Leftover& leftover) {
  read(json, "source", leftover.source);
  read(json, "reason", leftover.reason);
  read(json, "files", leftover.files);
  read(json, "suggestion", leftover.suggestion);
}

void to_json(Json& json, const TestResults& tests) {
  json["totals"] = Json::object();
  for (const auto& [code, count] : tests.totals) json["totals"][code] = count;
  json["failed"] = Json::array();
  for (const FailedTest& test : tests.failed) {
    Json& entry = json["failed"].emplace_back();
    entry["name"] = test.name;
    entry["code"] = test.code;
  }
}

void from_json(const Json& json, TestResults& tests) {
  for (const auto& total : json.at("totals").items()) tests.totals.emplace_back(total.key(), total.value());
  for (const Json& test : json.at("failed"))
    tests.failed.push_back({read_text(test, "name"), read_text(test, "code")});
}

void to_json(Json& json, const SlowEdge& edge) {
  json["output"] = edge.output;
  json["duration_ms"] = edge.duration.count();
}

void from_json(const Json& json, SlowEdge& edge) {
  read(json, "output", edge.output);
  edge.duration = Duration(json.at("duration_ms").get<std::int64_t>());
}

void to_json(Json& json, const Step& step) {
  json["name"] = step.name;
  json["result"] = name_of(step.result);
  json["reason"] = step.reason;
  json["exit_code"] = or_null(step.exit_code);
  json["started_at"] = format_time(step.started_at);
  json["finished_at"] = time_json(step.finished_at);
  json["command"] = text_or_null(step.command);
  json["log_size"] = step.log_size;
  json["progress"]["done"] = step.progress.done;
  json["progress"]["total"] = step.progress.total;
  json["tests"] = step.tests.totals.empty() && step.tests.failed.empty() ? Json() : Json(step.tests);
  json["slowest_edges"] = step.slowest_edges;
}

void to_json(Json& json, const Build& build) {
  json = object_with_room(20);
  put_fields(build, FieldsInto{json});
  json["steps"] = build.steps;
  json["digest"] = or_null(build.digest);
}

void to_json(Json& json, const Suspect& suspect) {
  to_json(json, suspect.commit);
  json["score"] = suspect.score;
  json["reasons"] = suspect.reasons;
}

void from_json(const Json& json, Suspect& suspect) {
  from_json(json, suspect.commit);
  read(json, "score", suspect.score);
  read(json, "reasons", suspect.reasons);
}

void to_json(Json& json, const Incident& incident) {
  json = object_with_room(32);
  json["id"] = incident.id;
  json["builder"] = incident.builder;
  json["state"] = incident.is_open() ? "open" : "closed";
  json["first_build"] = or_null(incident.first_build);
  json["headline"] = incident.cause().headline;
  json["suspects"] = Json::array();
  for (const Suspect& suspect : incident.suspects) json["suspects"].push_back(suspect.commit.sha);
  json["culprit"] = incident.culprit ? Json(incident.culprit->sha) : Json();
  json["verdict"] = name_of(incident.verdict);
  json["explanation"] = incident.explanation;
  json["step"] = incident.step;
  json["cause"] = incident.cause();
  json["last_build"] = or_null(incident.last_build);
  json["fixed_build"] = or_null(incident.fixed_build);
  json["first_revision"] = text_or_null(incident.first_revision);
  json["last_good"] = text_or_null(incident.last_good);
  json["fixed_revision"] = text_or_null(incident.fixed_revision);
  json["opened_at"] = format_time(incident.opened_at);
  json["closed_at"] = time_json(incident.closed_at);
  json["suspect_commits"] = incident.suspects;
  json["culprit_commit"] = or_null(incident.culprit);
  json["revert_command"] = text_or_null(incident.revert_command);
  json["revert"] = incident.revert ? revert_json(*incident.revert) : Json();
  json["needs_port"] = incident.needs_port;
  json["has_other_errors"] = incident.has_other_errors;
  json["acknowledged"] = incident.acknowledged;
  json["muted"] = incident.muted;
  json["causes"] = incident.causes;
  json["fixed_causes"] = incident.fixed_causes;
  json["merge"] = text_or_null(incident.merge);
  json["resolution"] = incident.resolution ? Json(name_of(*incident.resolution)) : Json();
}

void to_json(Json& json, const Probe& probe) {
  json["id"] = probe.id;
  json["revision"] = probe.revision;
  json["purpose"] = name_of(probe.purpose);
  json["outcome"] = name_of(probe.outcome);
  json["depth"] = name_of(probe.depth);
  json["alone"] = probe.alone;
  json["detail"] = probe.detail;
  json["started_at"] = format_time(probe.started_at);
  json["finished_at"] = time_json(probe.finished_at);
  json["steps"] = probe.steps;
}

}  // namespace tw
