#pragma once

#include <array>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "base/enum_names.h"
#include "model/event.h"
#include "model/incident.h"

// Who is told what.
namespace tw::incident {

enum class Role {
  Owner,   // Runs the bot.
  Chat,    // The project at large.
  Author,  // Of the culprit.
  Status,  // A mark on a commit.
};
constexpr auto enum_names(Role) {
  return std::to_array<std::string_view>({"owner", "chat", "author", "status"});
}

// What a message is about. The names are the webhook's "kind".
enum class Topic {
  Opened,
  Culprit,
  Withdrawn,
  Fixed,
  Flaky,
  Machine,
  Reminder,
  PortLeft,
  PublishRefused,
  Stuck,
  Offline,
  Online,
  Flakes,
  Build,
  Held,
  Test,
};
constexpr auto enum_names(Topic) {
  return std::to_array<std::string_view>({"opened", "culprit", "withdrawn", "fixed", "flaky", "machine",
                                          "reminder", "port-left", "publish-refused", "stuck", "offline",
                                          "online", "flakes", "build", "held", "test"});
}

// The one message, if any, that `news` is worth to a reader who last heard `told` (reminders aside).
// `incident` is as it stands after all the news.
std::optional<Topic> topic_for(Role role, const Incident& incident, const std::set<EventKind>& news,
                               std::optional<Topic> told);

bool wants_reminders(Role role, const Incident& incident);

// Whether its culprit's author still has something to mend.
bool is_authors_business(const Incident& incident);

// Whether a commit's address is one to write to. With no `domains`, any domain is allowed.
bool may_write_to(std::string_view address, std::span<const std::string> domains);

}  // namespace tw::incident
