#include "investigation/conclusion.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "digest/fold.h"
#include "investigation/build_result.h"
#include "investigation/controls.h"
#include "investigation/further_errors.h"
#include "investigation/grouping.h"
#include "investigation/missing_ports.h"
#include "investigation/reverts.h"
#include "investigation/suspects.h"
#include "investigation/verdicts.h"
#include "steps/follow_up.h"
#include "store/builders.h"
#include "store/events.h"
#include "store/incidents.h"
#include "store/passes.h"
#include "store/steps.h"

namespace tw::investigation {
namespace {

using bisect::Conclusion;

constexpr std::int64_t kIncidentsRecalled = 100;
constexpr std::size_t kTriesOfParent = 2;  // Another test may flake.

std::vector<Step> steps_of(const steps::Context& context, const Probe& probe) {
  return store::list_steps(context.store, {.probe = probe.host.value_or(probe.id)});
}

bool has_passed_whole(const steps::Context& context, const Probe& probe) {
  const std::vector<Step> steps = steps_of(context, probe);
  return probe.outcome == ProbeOutcome::Passes && !probe.alone &&
         std::ranges::count(steps, Result::Passed, &Step::result) == std::ssize(steps);
}

bool is_known_as_reverted(const steps::Context& context, const Commit& commit) {
  const std::vector<Incident> recent = store::list_incidents(context.store, kIncidentsRecalled);
  return std::ranges::any_of(recent, [&](const Incident& each) {
    return each.resolution == Resolution::Reverted && each.culprit && each.culprit->sha == commit.sha;
  });
}

class Concluder {
 public:
  Concluder(const steps::Context& context, git::Repository& repository, Dossier& dossier)
      : context_(context),
        repository_(repository),
        dossier_(dossier),
        incident_(dossier.incident),
        lead_(dossier.lead),
        move_(dossier.lead.move),
        project_(context.workspace, repository, incident_.first_revision) {}

  void run() {
    narrow_suspects(repository_, incident_, *lead_.range, move_.after, move_.up_to);
    const std::string start = short_sha(lead_.at(0).sha);
    switch (move_.conclusion.value()) {
      case Conclusion::Culprit:
        return check_culprit();
      case Conclusion::PassedAgain:
        return passed_again();
      case Conclusion::StaleFolder:
        workspace::start_afresh(context_.workspace, "the build folder was stale");
        return machine("It passes in a clean build folder. The next build starts from nothing.");
      case Conclusion::GreenFailsToo:
        return green_fails_too();
      case Conclusion::StartFails:
        if (widen(true)) return;
        if (incident_.last_good.empty()) return preexisting();
        return unknown(fmt::format(
            "It fails at {} already, and the branch's history doesn't lead further back to a pass.", start));
      case Conclusion::StartHidden:
        if (widen(false)) return;
        if (incident_.last_good.empty()) return preexisting();
        return unknown("Other failures hide the answer at the revisions that are left.");
      case Conclusion::Hidden:
        return unknown("Other failures hide the answer at the revisions that are left." + range_left());
      case Conclusion::NotReproduced:
        return unknown("When run again, it failed for other causes.");
      case Conclusion::Inconsistent:
        count_flakes(context_, incident_);
        return unknown("It both passes and fails at one revision.");
      case Conclusion::OutOfBudget:
        return unknown("The budget for probes is spent." + range_left());
    }
  }

 private:
  std::string range_left() const {
    if (move_.after == move_.up_to) return "";
    return fmt::format(" It came with {}..{} ({}).", short_sha(lead_.at(move_.after).sha),
                       short_sha(lead_.at(move_.up_to).sha), count_of(move_.up_to - move_.after, "commit"));
  }

  bool was_remade() const {
    return std::ranges::count(dossier_.probes, ProbeDepth::Remade, &Probe::depth) > 0;
  }

  bool widen(bool with_clean_passes) {
    if (!widen_range(context_, repository_, incident_, lead_.at(0).sha, with_clean_passes)) return false;
    incident_.suspects =
        rank_suspects(context_, repository_, project_, incident_, first_build_of(context_, incident_));
    store::save_incident(context_.store, incident_);
    return true;
  }

  void passed_again() {
    if (incident_.found_clean && was_remade()) {
      rebuild_afresh();
      return unknown(
          "Only a build from nothing has shown it, and no probe from nothing fits "
          "investigation.clean_budget.");
    }
    write([&] { close_as_flake(context_, incident_, dossier_.symptoms); });
    if (const std::optional<Build> newest = last_branch_build(context_))
      steps::follow_up_after_all(context_, *newest);
  }

  // The machine has changed only if a revision that once passed from nothing now fails from nothing.
  void green_fails_too() {
    const std::string& start = lead_.at(0).sha;
    if (widen(true)) return;
    const std::optional<store::Pass> clean =
        store::find_clean_pass(context_.store, incident_.builder, incident_.step);
    if (clean && clean->revision == start && !was_remade())
      return machine(
          fmt::format("It now fails at {} as well, which has passed from nothing before.", short_sha(start)));
    if (!first_build_of(context_, incident_).clean) rebuild_afresh();
    unknown(
        fmt::format("It now fails at {} as well, where it has passed before. The machine may have changed, "
                    "but only builds from nothing could show that{}.",
                    short_sha(start), was_remade() ? ", and they don't fit investigation.clean_budget" : ""));
  }

  void check_culprit() {
    const Commit& commit = lead_.at(move_.up_to);
    if (dossier_.last_answer_at(commit.parents.front())->remark == ProbeRemark::OtherError &&
        !brings_its_errors(repository_, incident_, commit)) {
      const Range since_green(repository_, incident_.last_good, commit.sha, {});
      if (since_green.commits().size() > 1)
        narrow_suspects(repository_, incident_, since_green, 0, since_green.commits().size() - 1);
      return unknown(
          fmt::format("It first shows at {}, but an earlier error in the same file may have hidden it.",
                      short_sha(commit.sha)));
    }
    if (!incident_.set_aside.empty() && undoes(repository_, commit, repository_.commit(incident_.set_aside)))
      return unknown(fmt::format("It passes without {}, but {} seems not to revert all of that.",
                                 short_sha(incident_.set_aside), short_sha(commit.sha)));
    if (!incident_.set_aside.empty() && is_known_as_reverted(context_, commit)) {
      const Range all(repository_, incident_.range_start, incident_.first_revision, {});
      narrow_suspects(repository_, incident_, all, 0, all.commits().size() - 1);
      return unknown(
          "Two culprits have been reverted, and it still fails. The search can leave out only one.");
    }
    needs_control(context_, repository_, dossier_) ? check_against_standing_breaks(commit) : name(commit);
  }

  // The commit has added or changed what fails.
  void check_against_standing_breaks(const Commit& commit) {
    const StandingBreaks breaks = breaks_before(context_, repository_, incident_, commit);
    const std::string added =
        fmt::format("{} has added or changed this while the tree was broken.", short_sha(commit.sha));
    const std::string untraced =
        added + " That break has no known culprit, and may be the cause of this too.";
    if (breaks.has_untraced) return unknown(untraced);
    if (!breaks.traced.empty()) {
      const std::vector<const Probe*> controls = controls_at(commit.sha);
      if (controls.empty()) return run_control(move_.up_to, breaks, move_.search_care.in_suite);
      const Probe& last = *controls.back();
      if (last.outcome == ProbeOutcome::Passes && last.remark != ProbeRemark::Absent)
        return lay_on(breaks, added);
      if (last.outcome != ProbeOutcome::Fails && last.remark != ProbeRemark::OtherError)
        return unknown(added + " It can't be tried with the earlier culprits reverted.");
    }
    // A break may also stand that has no incident, as behind a test in quarantine.
    const std::string& parent = commit.parents.front();
    const auto shows_sound_parent = [&](const Probe& probe) {
      return probe.revision == parent && has_passed_whole(context_, probe);
    };
    if (dossier_.last_answer_at(parent)->remark != ProbeRemark::Absent ||
        std::ranges::any_of(dossier_.probes, shows_sound_parent))
      return name(commit);
    controls_at(parent).size() < kTriesOfParent ? run_control(move_.after, breaks, true) : unknown(untraced);
  }

  std::vector<const Probe*> controls_at(const std::string& revision) const {
    std::vector<const Probe*> controls;
    for (const Probe& probe : dossier_.probes) {
      if (probe.is_control && probe.revision == revision && is_answer(probe)) controls.push_back(&probe);
    }
    return controls;
  }

  void run_control(std::size_t position, const StandingBreaks& breaks, bool in_suite) {
    ProbeOrder order{.revision = lead_.at(position).sha,
                     .is_control = true,
                     .port_sources = lead_.range->port_sources(position),
                     .purpose = ProbePurpose::Confirm,
                     .in_suite = in_suite};
    for (const Incident& other : breaks.traced | std::views::reverse)
      order.reverted.push_back(other.culprit->sha);
    probe_and_split(context_, repository_, dossier_, order);
  }

  // It passes with these reverted.
  void lay_on(const StandingBreaks& breaks, const std::string& added) {
    std::vector<Incident> alike = breaks.traced;
    std::erase_if(alike, [&](const Incident& other) {
      return breaks.traced.size() > 1 &&
             std::ranges::count(other.causes, incident_.cause().signature, &Cause::signature) == 0;
    });
    if (alike.size() == 1)
      return write([&] { incident_ = merge_incidents(context_, alike.front(), incident_); });
    incident_.suspects.clear();
    for (const Incident& other : breaks.traced) incident_.suspects.push_back({*other.culprit, 1});
    unknown(added + " With the earlier culprits reverted, it passes.");
  }

  void name(const Commit& commit) {
    note_missing_port(repository_, first_build_of(context_, incident_), incident_,
                      [&](const std::string& sha) { return sha == commit.sha || sha == lead_.merge; });
    if (incident_.needs_port)
      return unknown(fmt::format("It begins at {}, but its author is not to blame: {}", short_sha(commit.sha),
                                 incident_.cause().likely_reason));
    incident_.culprit = repository_.commit_by_mailmap(commit.sha, incident_.first_revision);
    incident_.merge = lead_.merge;
    incident_.has_other_errors =
        incident_.has_other_errors ||
        has_other_errors(context_.store, incident_, first_build_of(context_, incident_).steps,
                         steps_of(context_, *dossier_.last_answer_at(commit.sha)),
                         steps_of(context_, *dossier_.last_answer_at(commit.parents.front())));
    incident_.possible_fix =
        find_possible_fix(repository_, commit.sha, commit.sha, last_seen_at(context_, incident_));
    const bool stands = incident_.possible_fix.empty() && stands_at_tip(context_, incident_);
    const std::string hidden = move_.search_care.fresh ? missing_dependency(commit) : "";
    write([&] {
      conclude_culprit(context_, incident_, proof_of(commit));
      if (stands) tell_author(context_, incident_);
      if (!hidden.empty()) store::add_event(context_.store, EventKind::HiddenBreak, incident_, hidden);
    });
  }

  std::string proof_of(const Commit& commit) const {
    const std::string parent = short_sha(commit.parents.front());
    std::string proof =
        fmt::format("It fails at {} and not at {}.", short_sha(commit.sha),
                    commit.parents.size() > 1 ? "any parent of that merge" : "its parent, " + parent);
    if (!lead_.merge.empty()) proof += fmt::format(" It came in with the merge {}.", short_sha(lead_.merge));
    if (!incident_.set_aside.empty())
      proof +=
          fmt::format(" The search left out {}, which has been reverted.", short_sha(incident_.set_aside));
    if (was_remade())
      proof +=
          " No build from nothing fits investigation.clean_budget, so only what failed was made again, with "
          "no compiler cache.";
    return proof;
  }

  std::string missing_dependency(const Commit& commit) const {
    std::vector<std::string> files;
    for (const git::Change& change : repository_.changes_in(commit)) files.push_back(change.path);
    const std::set<std::string> known = known_inputs(project_, incident_, files);
    if (known.size() < files.size())
      std::erase_if(files, [&](const std::string& file) { return known.contains(file); });
    const Cause& cause = incident_.cause();
    return fmt::format("{} seems to depend on {}, but the build graph doesn't say so.",
                       cause.pattern.empty() ? incident_.step : cause.pattern, digest::fold_names(files));
  }

  void machine(const std::string& explanation) {
    write([&] { conclude_machine(context_, incident_, explanation); });
  }

  void preexisting() {
    if (incident_.cause().kind == CauseKind::Machine) return unknown("");
    write([&] { conclude_preexisting(context_, incident_); });
  }

  void unknown(const std::string& explanation) {
    if (incident_.cause().kind == CauseKind::Machine && !incident_.needs_port)
      return machine("This is a fault of the machine: no commit could be shown to bring it.");
    write([&] { conclude_unknown(context_, incident_, explanation); });
  }

  void rebuild_afresh() {
    workspace::start_afresh(context_.workspace,
                            fmt::format("the build folder may hide or cause incident {}", incident_.id));
    store::add_request(context_.store, incident_.builder, {.kind = RequestKind::Rebuild});
  }

  void write(const std::function<void()>& verdict) {
    // Where cheap probes have misled, the incremental folder would mislead the next build too.
    const bool is_untrue = move_.search_care.fresh && move_.conclusion != Conclusion::PassedAgain &&
                           move_.conclusion != Conclusion::StaleFolder;
    if (is_untrue)
      workspace::start_afresh(context_.workspace,
                              fmt::format("the build folder has hidden incident {}", incident_.id));
    sql::Transaction transaction(context_.store);
    verdict();
    update_results_of(context_, project_, incident_);
    // The branch has been built since the clean build that showed it, and that result can't be trusted.
    if (incident_.found_clean && incident_.is_open() &&
        last_branch_build(context_).value_or(Build()).number != incident_.last_build)
      store::add_request(context_.store, incident_.builder, {.kind = RequestKind::Rebuild});
    transaction.commit();
  }

  const steps::Context& context_;
  git::Repository& repository_;
  Dossier& dossier_;
  Incident& incident_;
  const Lead& lead_;
  const bisect::Move& move_;
  workspace::Project project_;
};

}  // namespace

bool needs_control(const steps::Context& context, const git::Repository& repository, const Dossier& dossier) {
  if (dossier.lead.move.conclusion != Conclusion::Culprit) return false;
  const Commit& commit = dossier.lead.at(dossier.lead.move.up_to);
  return dossier.last_answer_at(commit.parents.front())->remark == ProbeRemark::Absent ||
         changes_failing_test(repository, dossier.incident, first_build_of(context, dossier.incident),
                              commit);
}

void conclude(const steps::Context& context, git::Repository& repository, Dossier& dossier) {
  Concluder(context, repository, dossier).run();
}

bool stands_at_tip(const steps::Context& context, const Incident& incident) {
  const Builder builder = store::find_builder(context.store, incident.builder).value();
  if (last_seen_at(context, incident) != builder.tip) return false;
  try {
    return context.mirror.peek(builder.branch) == builder.tip;
  } catch (const std::exception&) {
    if (context.stop.stop_requested()) throw;
    return true;  // No fix can be fetched either.
  }
}

}  // namespace tw::investigation
