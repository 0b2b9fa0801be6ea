#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "hub/envelope.h"
#include "hub/fields.h"
#include "hub/format.h"
#include "model/json.h"
#include "statements/incident_state.h"

namespace tw::hub {
namespace {

Json parse_message(std::string_view line, std::string_view what) {
  Json json = parse_json(line, what);
  if (const std::int64_t format = Fields(json, "").count("format"); format != kFormat) {
    throw InputError(
        fmt::format("{} is in format {}, and this trunkwatch reads format {}", what, format, kFormat),
        "upgrade the hub first, and then its builders");
  }
  return json;
}

// git takes dates that no calendar has, and such a commit must not hold up the rest.
Commit read_commit(const Fields& fields) {
  return {fields.id("sha"), fields.text("author"), fields.text("email"), fields.text("subject"),
          parse_time(fields.text("committed_at")).value_or(Time())};
}

std::vector<Commit> read_commits(const Fields& fields, const char* key) {
  std::vector<Commit> commits;
  for (const Fields& commit : fields.objects(key)) commits.push_back(read_commit(commit));
  return commits;
}

// Takes the steps' pieces off the start of `logs`.
void read_steps(const Fields& owner, std::string_view& logs, std::vector<Step>& steps,
                std::vector<LogPiece>& pieces) {
  for (const Fields& fields : owner.objects("steps", kMaxRecords)) {
    steps.push_back(
        {.name = fields.text("name"),
         .result = fields.choice<Result>("result"),
         .reason = fields.text("reason"),
         .exit_code = fields.has("exit_code") ? std::optional(fields.get<int>("exit_code")) : std::nullopt,
         .started_at = fields.time("started_at"),
         .finished_at = fields.optional_time("finished_at"),
         .command = fields.text("command"),
         .heading = fields.text("heading"),
         .progress = {fields.object("progress").count("done"), fields.object("progress").count("total")},
         .tests = fields.get<TestResults>("tests"),
         .slowest_edges = fields.get<std::vector<SlowEdge>>("slowest_edges")});
    const Fields log = fields.object("log");
    const std::int64_t size = log.count("size");
    if (size > std::ssize(logs)) log.fail("size", "is more than the body has left");
    pieces.push_back({log.count("offset"), std::string(logs.substr(0, size))});
    logs.remove_prefix(size);
  }
}

BuildRecord read_build(const Fields& fields, std::string_view& logs) {
  BuildRecord record{.build = {.id = fields.id("id"),
                               .number = fields.count("number"),
                               .revision = fields.word("revision"),
                               .result = fields.choice<Result>("result"),
                               .flaky = fields.flag("flaky"),
                               .trigger = parse_enum<Trigger>(fields.text("trigger")).value_or(Trigger::Poll),
                               .clean = fields.flag("clean"),
                               .clean_reason = fields.text("clean_reason"),
                               .cancelled = fields.flag("cancelled"),
                               .started_at = fields.time("started_at"),
                               .finished_at = fields.optional_time("finished_at"),
                               .commits = read_commits(fields, "commits"),
                               .leftovers = fields.get<std::vector<Leftover>>("leftovers")}};
  Build& build = record.build;
  if (build.number == 0) fields.fail("number", "is missing");
  if (build.result == Result::Skipped) fields.fail("result", "can be \"skipped\" only for a step");
  if ((build.result == Result::Running) == build.finished_at.has_value()) {
    fields.fail("finished_at", "must be given exactly when the build has ended");
  }
  for (const Fields& port : fields.objects("ports")) {
    using Texts = std::vector<std::string>;
    build.ports.push_back(
        {port.word("source"), port.word("commit"), port.text("diff"), port.get<Texts>("inferred"),
         port.has("uncompiled") ? std::optional(port.get<Texts>("uncompiled")) : std::nullopt});
  }
  if (fields.has("digest")) build.digest = fields.get<Digest>("digest");
  read_steps(fields, logs, build.steps, record.logs);
  return record;
}

void read_reference(const Fields& owner, const char* key, std::optional<std::int64_t>& number,
                    std::string& id) {
  if (!owner.has(key)) return;
  number = owner.object(key).count("number");
  id = owner.object(key).word("id");
}

IncidentRecord read_incident(const Fields& fields) {
  IncidentRecord record{.id = fields.id("id"),
                        .incident = {.step = fields.text("step"),
                                     .causes = fields.get<std::vector<Cause>>("causes"),
                                     .fixed_causes = fields.get<std::vector<Cause>>("fixed_causes"),
                                     .verdict = fields.choice<Verdict>("verdict"),
                                     .explanation = fields.text("explanation"),
                                     .first_revision = fields.word("first_revision"),
                                     .last_good = fields.word("last_good"),
                                     .range_start = fields.word("range_start"),
                                     .sightings = fields.count("sightings"),
                                     .fixed_revision = fields.word("fixed_revision"),
                                     .opened_at = fields.time("opened_at"),
                                     .closed_at = fields.optional_time("closed_at"),
                                     .resolution = parse_enum<Resolution>(fields.text("resolution")),
                                     .merge = fields.word("merge"),
                                     .revert_command = fields.text("revert_command"),
                                     .needs_port = fields.flag("needs_port"),
                                     .has_other_errors = fields.flag("has_other_errors"),
                                     .acknowledged = fields.flag("acknowledged"),
                                     .muted = fields.flag("muted")},
                        .merged_into = fields.word("merged_into")};
  Incident& incident = record.incident;
  if (incident.causes.empty()) incident.causes = {fields.get<Cause>("cause")};
  read_reference(fields, "first_build", incident.first_build, record.first_build_id);
  read_reference(fields, "last_build", incident.last_build, record.last_build_id);
  read_reference(fields, "fixed_build", incident.fixed_build, record.fixed_build_id);
  if (!incident.resolution) incident.resolution = statements::implied_resolution(incident);
  for (const Fields& suspect : fields.objects("suspect_commits")) {
    incident.suspects.push_back({read_commit(suspect), suspect.get<double>("score"),
                                 suspect.get<std::vector<std::string>>("reasons")});
  }
  if (fields.has("culprit_commit")) incident.culprit = read_commit(fields.object("culprit_commit"));
  if (incident.verdict == Verdict::Culprit && !incident.culprit) fields.fail("culprit_commit", "is missing");
  return record;
}

ProbeRecord read_probe(const Fields& fields, std::string_view& logs) {
  ProbeRecord record{
      .id = fields.id("id"),
      .incident = fields.id("incident"),
      .host = fields.word("host"),
      .probe = {.revision = fields.word("revision"),
                .purpose = fields.flag("proves_revert") ? ProbePurpose::Revert
                                                        : fields.choice<ProbePurpose>("purpose"),
                .outcome = fields.choice<ProbeOutcome>("outcome"),
                .depth = parse_enum<ProbeDepth>(fields.text("depth")).value_or(ProbeDepth::Incremental),
                .alone = fields.flag("alone"),
                .detail = fields.text("detail"),
                .started_at = fields.time("started_at"),
                .finished_at = fields.optional_time("finished_at")}};
  read_steps(fields, logs, record.probe.steps, record.logs);
  return record;
}

// A newer builder may have news that this hub has no words for. Only the hub says who is offline.
std::optional<EventRecord> read_event(const Fields& fields) {
  const std::optional<EventKind> kind = parse_enum<EventKind>(fields.text("kind"));
  if (!kind || kind == EventKind::Offline || kind == EventKind::Online) return std::nullopt;
  EventRecord record{.id = fields.id("id"),
                     .incident = fields.word("incident"),
                     .event = {.kind = *kind, .text = fields.text("text")}};
  read_reference(fields, "build", record.event.build_number, record.build_id);
  return record;
}

// It becomes a link on the hub's pages.
std::string read_link(const Fields& fields, const char* key) {
  const std::string url = fields.text(key);
  const bool is_web = to_lower(url).starts_with("https://") || to_lower(url).starts_with("http://");
  return is_web && printable(url) == url && !contains(url, "\n") ? url : "";
}

UploadHead read_head(const Fields& fields) {
  const Fields status = fields.object("status");
  UploadHead head{.id = fields.word("id"),
                  .follows = fields.word("follows"),
                  .status = {.branch = status.text("branch"),
                             .commit_url = read_link(status, "commit_url"),
                             .paused = status.flag("paused"),
                             .polled_at = status.optional_time("polled_at"),
                             .tip = status.word("tip"),
                             .cursor = status.word("cursor"),
                             .waiting = read_commits(status, "waiting")},
                  .source_site = read_link(status, "source_site")};
  if (fields.has("ongoing")) {
    head.ongoing = {fields.object("ongoing").get<std::vector<std::string>>("builds"),
                    fields.object("ongoing").get<std::vector<std::string>>("incidents")};
  }
  return head;
}

std::vector<LogSizes> read_sizes(const Fields& fields, const char* key) {
  std::vector<LogSizes> owners;
  for (const Json& steps : fields.member(key)) {
    LogSizes& sizes = owners.emplace_back();
    for (const Json& size : steps) {
      if (!size.is_null() && !(size.is_number_unsigned() && size.get<std::int64_t>() >= 0))
        fields.fail(key, "holds what is no size");
      sizes.push_back(size.is_null() ? std::nullopt : std::optional(size.get<std::int64_t>()));
    }
  }
  return owners;
}

}  // namespace

Upload read_upload(std::string_view body) {
  const std::string content = unseal(body);
  const std::size_t line_end = std::min(content.find('\n'), content.size());
  const Json json = parse_message(std::string_view(content).substr(0, line_end), "the upload");
  std::string_view logs = std::string_view(content).substr(std::min(line_end + 1, content.size()));

  const Fields fields(json, "");
  Upload upload{.head = read_head(fields)};
  for (const Fields& each : fields.objects("builds", kMaxRecords))
    upload.builds.push_back(read_build(each, logs));
  for (const Fields& each : fields.objects("incidents", kMaxRecords))
    upload.incidents.push_back(read_incident(each));
  for (const Fields& each : fields.objects("probes", kMaxRecords))
    upload.probes.push_back(read_probe(each, logs));
  for (const Fields& each : fields.objects("events", kMaxRecords)) {
    if (std::optional<EventRecord> event = read_event(each)) upload.events.push_back(std::move(*event));
  }
  if (fields.has("flakes")) upload.flakes.emplace();
  for (const Fields& each : fields.objects("flakes", kMaxRecords)) {
    upload.flakes->push_back({each.text("name"), each.count("flakes"), each.optional_time("last_flake_at"),
                              each.flag("quarantined")});
  }
  if (!logs.empty())
    throw InputError(fmt::format("the upload ends in {} that no step claims", count_of(logs.size(), "byte")));
  return upload;
}

Receipt read_receipt(std::string_view body) {
  const Json json = parse_message(body, "the hub's answer");
  const Fields fields(json, "");
  return {fields.flag("taken"), fields.word("last_upload"), fields.count("last_build"),
          Duration(fields.count("report_within_ms"))};
}

Question read_question(std::string_view body) {
  const Json json = parse_message(unseal(body), "the question");
  const Fields fields(json, "");
  const auto ids = [&](const char* key) {
    if (fields.member(key).size() > kMaxRecords)
      fields.fail(key, fmt::format("has more than {} items", kMaxRecords));
    return fields.get<std::vector<std::string>>(key);
  };
  return {ids("builds"), ids("probes")};
}

Inventory read_inventory(std::string_view body) {
  const Json json = parse_message(body, "the hub's answer");
  const Fields fields(json, "");
  return {read_sizes(fields, "builds"), read_sizes(fields, "probes"), fields.count("last_build")};
}

}  // namespace tw::hub
