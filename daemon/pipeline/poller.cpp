#include "pipeline/poller.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "digest/digester.h"
#include "pipeline/clone.h"
#include "pipeline/settlement.h"
#include "pipeline/verdicts.h"
#include "store/builders.h"
#include "store/builds.h"
#include "store/events.h"
#include "store/incidents.h"

namespace tw::pipeline {
namespace {

constexpr std::size_t kMostWaiting = 500;

std::optional<Incident> open_fault(const Site& site) {
  std::vector<Incident> open = store::open_incidents(site.store, site.config.name);
  const auto found = std::ranges::find(open, kPollStep, &Incident::step);
  return found == open.end() ? std::nullopt : std::optional(std::move(*found));
}

void close_fault(const Site& site) {
  std::optional<Incident> incident = open_fault(site);
  if (!incident) return;
  incident->closed_at = now();
  store::save_incident(site.store, *incident);
  if (store::has_event(site.store, incident->id, EventKind::MachineFault))
    store::add_event(site.store, EventKind::Fixed, *incident);
  log::info("the remote answers again");
}

std::string last_revision_built(const Site& site) {
  const std::optional<Build> last = last_branch_build(site);
  return last ? last->revision : "";
}

}  // namespace

std::string Poller::poll(const Site& site) {
  try {
    std::string tip = fetch_or_fetch_anew(site);
    failures_ = 0;
    return tip;
  } catch (const std::exception& error) {
    branch_.clear();
    if (site.stop.stop_requested()) return "";
    ++failures_;
    record_fault(site, printable(valid_utf8(without_credentials(error.what()))));
    return "";
  }
}

std::string Poller::fetch_or_fetch_anew(const Site& site) {
  try {
    return fetch(site);
  } catch (const Error& error) {
    if (!Clone(site.config, site.stop).discard_if_damaged(error.what())) throw;
    return fetch(site);
  }
}

std::string Poller::fetch(const Site& site) {
  const Clone clone(site.config, site.stop);
  // Without .git, git would look for a repository in the folders above.
  if (branch_.empty() || !exists(site.config.clone_dir() / ".git")) branch_ = clone.connect();
  const std::string tip = clone.fetch(branch_);

  const std::string built = last_revision_built(site);
  std::optional<std::vector<Commit>> waiting;
  if (tip != store::find_builder(site.store, site.config.name)->tip) {
    waiting = commits_since(clone.open(), built, tip, git::Parents::All, kMostWaiting);
  }
  sql::Transaction transaction(site.store);
  Builder builder = store::find_builder(site.store, site.config.name).value();
  builder.branch = branch_;
  builder.commit_url = site.config.source.commit_url;
  builder.polled_at = now();
  builder.tip = tip;
  if (waiting) builder.waiting = std::move(*waiting);
  store::save_poll(site.store, builder);
  close_fault(site);
  transaction.commit();
  return tip;
}

void Poller::record_fault(const Site& site, const std::string& message) const {
  log::warning("cannot poll: {}", message);
  const std::string url = without_credentials(site.config.source.url);
  sql::Transaction transaction(site.store);
  Incident incident = open_fault(site).value_or(
      Incident{.builder = site.config.name,
               .step = std::string(kPollStep),
               .signature_version = digest::kSignatureVersion,
               .verdict = Verdict::Machine,
               .explanation = "The branch can't be fetched. The bot keeps trying, at growing intervals.",
               .sightings = 0,
               .opened_at = now()});
  incident.cause = {
      .kind = CauseKind::Machine,
      .headline = truncate(fmt::format("cannot fetch {}: {}", url, split(message, '\n').front()), 300),
      .count = ++incident.sightings,
      .excerpt = message,
      .step = incident.step,
      .signature = fmt::format("{}:poll", digest::kSignatureVersion),
      .reproduce = "git ls-remote " + shell_quote(url)};
  store::save_incident(site.store, incident);
  if (incident.sightings >= failures_to_alert_) announce_once(site, incident, EventKind::MachineFault);
  transaction.commit();
}

}  // namespace tw::pipeline
