#include "http/pages/commit_fate.h"

#include <algorithm>

#include "store/commits.h"

namespace tw::http::pages {
namespace {

using Kind = CommitFate::Kind;

bool suspects(const Incident& incident, const std::string& sha) {
  return (incident.verdict == Verdict::Investigating || incident.verdict == Verdict::Unknown) &&
         std::ranges::any_of(incident.suspects, [&](const Suspect& each) { return each.commit.sha == sha; });
}

}  // namespace

Mark CommitFate::mark() const {
  switch (kind) {
    case Kind::Unseen:
      return {"unknown", "Not seen"};
    case Kind::Waiting:
      return {"waiting", "Waiting"};
    case Kind::Failed:
      return {"failed", "Build failed"};
    case Kind::Suspect:
      return {"failed", "Suspect"};
    case Kind::Culprit:
      return {"failed", "Culprit"};
    default:
      return mark_of(*build);
  }
}

CommitFate find_fate(store::Store& store, const Status& status, const std::string& sha) {
  const std::string& builder = status.builder.name;
  const std::optional<Build> listing = store::build_listing(store, builder, sha);
  if (listing && listing->result == Result::Running) return {Kind::Building, listing};
  std::optional<Build> decided =
      listing ? store::first_decided_build(store, builder, listing->number) : std::nullopt;
  if (!decided) {
    if (std::ranges::count(status.builder.waiting, sha, &Commit::sha) > 0) return {Kind::Waiting};
    return {listing ? Kind::Undecided : Kind::Unseen, listing};
  }
  // Also after a green build, which may have skipped the suite that the commit broke.
  if (const auto blaming = store::incidents_blaming(store, builder, sha); !blaming.empty()) {
    return {Kind::Culprit, decided, blaming.front()};
  }
  for (const Incident& incident : status.open_incidents) {
    if (suspects(incident, sha)) return {Kind::Suspect, decided, incident.id};
  }
  return {decided->is_green() ? Kind::Passed : Kind::Failed, decided};
}

}  // namespace tw::http::pages
