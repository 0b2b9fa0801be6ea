#include <gtest/gtest.h>

#include <set>

#include "base/text.h"
#include "statements/build_result.h"
#include "statements/builder_state.h"
#include "statements/commit_status.h"
#include "statements/headline.h"
#include "statements/incident_state.h"

namespace tw::statements {
namespace {

using enum Result;

Build flake_of(Cause cause) {
  return {.result = Failed, .flaky = true, .digest = Digest{.causes = {std::move(cause)}}};
}

TEST(Statements, ResultOfABuild) {
  struct Row {
    Build build;
    Contact contact;
    std::string text;
    bool passed;
  };
  const Contact present = Contact::Present;
  for (const Row& row : std::vector<Row>{
           {{.result = Passed}, Contact::Offline, "passed", true},
           {{.result = Failed}, present, "failed", false},
           {{.result = Error}, present, "ended by a machine fault", false},
           {{.result = Aborted}, present, "aborted", false},
           {{.result = Aborted, .cancelled = true}, present, "cancelled", false},
           {{.result = Running}, present, "running", false},
           {{.result = Running}, Contact::Offline, "offline", false},
           {{.result = Running}, Contact::Stopped, "interrupted", false},
           {{.result = Running, .trigger = Trigger::Import}, Contact::Stopped, "running", false},
           {flake_of({.kind = CauseKind::Test, .step = "test a"}), present, "passed but for a flake", true},
           {flake_of({.kind = CauseKind::Compile, .step = "test a", .tests = {"t"}}), present,
            "passed but for a flake", true},
           {flake_of({.kind = CauseKind::Compile, .step = "test a"}), present, "cut short by a flake", false},
           {flake_of({.kind = CauseKind::Other, .step = "prepare a"}), present, "cut short by a flake",
            false},
           {flake_of({.kind = CauseKind::Crash, .step = "build"}), present, "cut short by a flake", false}}) {
    EXPECT_EQ(result_text(row.build, row.contact), row.text);
    EXPECT_EQ(has_passed(row.build), row.passed) << row.text;
  }
}

TEST(Statements, StateOfABuilder) {
  using enum BuilderState;
  const Build green{.number = 1, .revision = "a", .result = Passed};
  const Build red{.number = 2, .revision = "b", .result = Failed};
  const auto then = [&](Build last) { return Standing{.last_green = green, .last_ended = std::move(last)}; };
  struct Row {
    Standing standing;
    BuilderState state;
    Contact contact = Contact::Present;
    bool has_machine_incident = false;
  };
  int number = 0;
  for (const Row& row : std::vector<Row>{
           {{}, NoResult},
           {then(green), Passing},
           {then(green), Passing, Contact::Stopped},
           {then(green), Offline, Contact::Offline},
           {then(green), CannotBuild, Contact::Present, true},
           {then({.revision = "b", .result = Error}), CannotBuild},
           {then({.revision = "b", .result = Aborted, .cancelled = true}), Cancelled},
           {then({.revision = "a", .result = Aborted, .cancelled = true}), Passing},
           {then({.revision = "b", .result = Aborted}), NoResult},
           {then({.revision = "b", .result = Failed, .flaky = true}), NoResult},
           {{.last_green = green, .last_red = red, .last_ended = red}, Failing, Contact::Offline, true}}) {
    EXPECT_EQ(builder_state(row.standing, row.contact, row.has_machine_incident), row.state)
        << "row " << ++number;
  }
}

TEST(Statements, SummaryOfAllBuilders) {
  using enum BuilderState;
  for (const auto& [states, text] : std::vector<std::pair<std::vector<BuilderState>, std::string>>{
           {{}, "No results yet"},
           {{Passing}, "a is passing"},
           {{CannotBuild}, "a can't build"},
           {{Cancelled}, "The last build of a was cancelled"},
           {{Failing, Offline}, "a is failing"},
           {{Failing, Failing, Passing}, "2 of 3 builders are failing"},
           {{Offline, Passing, Passing}, "2 of 3 builders are passing, 1 is offline"},
           {{NoResult, Passing}, "1 of 2 builders is passing"},
           {{Passing, Passing}, "All builders are passing"}}) {
    EXPECT_EQ(fleet_summary(states, "a"), text);
  }
}

TEST(Statements, StatusOfACommitInARedBuild) {
  const Involvement other{.verdict = Verdict::Culprit, .is_in_build = true};
  const Involvement unknown{.verdict = Verdict::Unknown, .is_in_build = true};
  const auto with = [](Involvement incident, bool Involvement::* fact) {
    incident.*fact = !(incident.*fact);
    return incident;
  };
  const Involvement suspected = with(unknown, &Involvement::is_suspect);
  const Involvement merged = with(other, &Involvement::may_be_in_culprit);
  const Involvement covering = with(other, &Involvement::has_other_errors);
  const Involvement flake{.verdict = Verdict::Flaky, .is_in_build = true};
  for (const auto& [incidents, label] : std::vector<std::pair<std::vector<Involvement>, std::string>>{
           {{}, "Build failed"},
           {{flake}, "Build failed"},
           {{other}, "Not to blame"},
           {{other, flake}, "Not to blame"},
           {{other, unknown}, "Build failed"},
           {{with(other, &Involvement::is_suspect)}, "Not to blame"},
           {{merged}, "Build failed"},
           {{covering}, "Build failed"},
           {{with(covering, &Involvement::is_older)}, "Build failed"},
           {{with(covering, &Involvement::has_passed)}, "Not to blame"},
           {{with(merged, &Involvement::has_passed)}, "Not to blame"},
           {{with(merged, &Involvement::is_older)}, "Not to blame"},
           {{other, with(unknown, &Involvement::is_older)}, "Already failing"},
           {{other, suspected}, "Suspect"},
           {{with(suspected, &Involvement::is_open)}, "Was a suspect"},
           {{with(suspected, &Involvement::needs_port)}, "Needs a port"},
           {{with(other, &Involvement::is_merge)}, "Merged the culprit"},
           {{suspected, with(other, &Involvement::is_culprit)}, "Culprit"}}) {
    const Build red{.result = Failed};
    EXPECT_EQ(commit_status({.listing = red, .decided = red, .incidents = incidents}).mark.label, label);
  }
}

TEST(Statements, StatusOfACommitBesideABuilderWhereItHasPassed) {
  const Build green{.result = Passed};
  const Build running;
  const std::string so_far = "This commit has passed so far";
  for (const auto& [facts, label, overall] : std::vector<std::tuple<CommitFacts, std::string, std::string>>{
           {{}, "Not seen", "This commit passed"},
           {{.listing = green, .decided = green, .contact = Contact::Offline},
            "Passed",
            "This commit passed"},
           {{.is_due = true}, "Waiting", so_far},
           {{.is_due = true, .contact = Contact::Offline}, "Offline", so_far},
           {{.listing = running}, "Running", so_far},
           {{.listing = running, .contact = Contact::Offline}, "Offline", so_far},
           {{.listing = Build{.result = Aborted, .cancelled = true}}, "Cancelled", so_far},
           {{.listing = Build{.result = Failed, .flaky = true}}, "No result yet", so_far},
           {{.listing = green, .decided = green, .incidents = {{.is_culprit = true}}},
            "Culprit",
            "This commit broke a build"}}) {
    const std::array statuses{commit_status(facts), commit_status({.listing = green, .decided = green})};
    EXPECT_EQ(statuses[0].mark.label, label);
    EXPECT_EQ(overall_mark(statuses).label, overall) << label;
  }
}

TEST(Statements, OnlyAFixIsCalledFixed) {
  std::set<std::string_view> labels{ending_of({}).mark.label};
  for (const std::string_view name : enum_names(Resolution{})) {
    const Ending ending = ending_of({.resolution = parse_enum<Resolution>(name)});
    const std::string words =
        to_lower(std::string(ending.mark.icon).append(ending.mark.label).append(ending.meaning));
    EXPECT_EQ(contains(words, "fix"), name == "fixed") << name;
    EXPECT_TRUE(labels.insert(ending.mark.label).second) << name;
  }
}

TEST(Statements, HeadlineStartsAtTheProjectsOwnFolders) {
  EXPECT_EQ(short_headline("../../lib/a.c:1: error: no ../b.h"), "lib/a.c:1: error: no ../b.h");
  EXPECT_EQ(short_headline("/srv/state/clone/test/clone/a.ll:2: error"), "test/clone/a.ll:2: error");
  EXPECT_EQ(short_headline("/usr/bin/ld: no /srv/clone/a.o"), "/usr/bin/ld: no /srv/clone/a.o");
  EXPECT_EQ(short_headline("/usr/bin/ld failed"), "/usr/bin/ld failed");
}

TEST(Statements, RevertOfACulprit) {
  const Commit culprit{.sha = "abcdef0123", .subject = "Update area (#123)"};
  for (const auto& [subject, named, is_revert] :
       std::vector<std::tuple<std::string, std::vector<std::string>, bool>>{
           {R"x(Revert "Update area (#123)")x", {}, true},
           {R"x(Revert "Update area (#123)" (#124))x", {}, true},
           {R"x(Revert "Update area" (#124))x", {}, true},
           {R"x(Revert "Update area (#99)")x", {}, false},
           {R"x(Revert "Update area docs")x", {}, false},
           {R"x(Revert "Revert "Update area"")x", {}, false},
           {R"x(Revert ")x", {}, false},
           {"Back it out (#124)", {"1234567", "abcdef0"}, true},
           {R"x(Revert "Update area")x", {"1234567"}, false}}) {
    EXPECT_EQ(is_revert_of(culprit, {.subject = subject}, named), is_revert) << subject;
  }
}

}  // namespace
}  // namespace tw::statements
