#include "pipeline/build_run.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "digest/merge.h"
#include "pipeline/analysis.h"
#include "pipeline/build_folder.h"
#include "pipeline/build_graph.h"
#include "pipeline/incident_book.h"
#include "pipeline/publishing.h"
#include "pipeline/settlement.h"
#include "pipeline/stages.h"
#include "store/builders.h"
#include "store/builds.h"
#include "store/events.h"
#include "store/incidents.h"
#include "store/passes.h"

namespace tw::pipeline {
namespace {

class BuildRun {
 public:
  BuildRun(const Site& site, const Job& job)
      : site_(site),
        config_(site.config),
        job_(job),
        on_branch_(job.trigger != kOldRevisionTrigger),
        repository_(Clone(config_, site.stop).open()),
        project_(config_, repository_, job.revision),
        builder_(store::find_builder(site.store, config_.name).value()),
        carried_(carried_sources()),
        sources_(all_sources()),
        key_(begin()),
        stages_(site, {.build = key_}, repository_, project_, job.revision) {}

  Build run(const std::atomic<bool>& cancelled) {
    run_until_built();
    run_tests();
    if (publishes(config_)) {
      const bool green = std::ranges::all_of(reports_, &StepReport::passed);
      const std::string why_not = !on_branch_ ? "this is not the branch's tip"
                                  : green     ? ""
                                              : "the build is not green";
      build_.steps.push_back(why_not.empty()
                                 ? publish_ports(site_, stages_, repository_, build_, {.name = "publish"})
                                 : stages_.skip("publish", why_not));
    }
    finish(cancelled);
    return build_;
  }

 private:
  // The commits whose ports earlier builds have left pending, but for those that a force-push has dropped.
  std::vector<std::string> carried_sources() const {
    std::vector<std::string> sources = store::pending_ports(site_.store, config_.name);
    const auto is_in_history = [&](const std::string& sha) {
      return repository_.resolve(sha) && repository_.is_ancestor(sha, job_.revision);
    };
    if (!sources.empty() && !is_in_history(sources.back()))
      std::erase_if(sources, std::not_fn(is_in_history));
    return sources;
  }

  std::vector<std::string> all_sources() const {
    std::vector<std::string> sources = carried_;
    if (!config_.port || !share_history(repository_, builder_.cursor, job_.revision)) return sources;
    for (const Commit& commit :
         commits_since(repository_, builder_.cursor, job_.revision, git::Parents::First)) {
      // The cursor stays behind a build that the machine has failed, so these may have been seen.
      std::erase(sources, commit.sha);
      sources.push_back(commit.sha);
    }
    return sources;
  }

  std::int64_t begin() {
    build_ = {
        .builder = config_.name, .revision = job_.revision, .trigger = job_.trigger, .started_at = now()};
    build_.commits =
        commits_since(repository_, on_branch_ ? builder_.cursor : "", job_.revision, git::Parents::All);
    sql::Transaction transaction(site_.store);
    const std::int64_t key = store::add_build(site_.store, build_);
    if (store::find_builder(site_.store, config_.name)->tip == job_.revision) {
      store::save_waiting(site_.store, config_.name, {});
    }
    transaction.commit();
    log::info("build {} of {}: {} new", build_.number, short_sha(job_.revision),
              count_of(build_.commits.size(), "commit"));
    return key;
  }

  // Runs the step unless one that it needs has not passed.
  void attempt(const std::string& name, const std::function<StepReport()>& run,
               bool blocks_later_steps = true) {
    if (!blocked_.empty()) return build_.steps.push_back(stages_.skip(name, blocked_));
    const StepReport& report = reports_.emplace_back(run());
    build_.steps.push_back(report.step);
    if (report.step.result == Result::Aborted) {
      blocked_ = "the build was stopped";
    } else if (!report.passed() && blocks_later_steps) {
      blocked_ = fmt::format("\"{}\" has not passed", name);
    }
  }

  void run_until_built() {
    attempt("pull", [&] {
      return stages_.pull(sources_, [&] {
        const BuildFolder folder(config_, project_);
        folder.discard_spare();
        if (job_.clean) folder.wipe();
        if (job_.clean && !project_.has_own_folder() && exists(project_.folder() / "build.ninja")) {
          BuildGraph(project_, site_.stop).clean({});
        }
      });
    });
    if (config_.port) {
      attempt("port", [&] { return stages_.port(); });
      ported_ = blocked_.empty();
      build_.ports = stages_.ported().ports;
      build_.leftovers = stages_.ported().leftovers;
      store::update_build(site_.store, build_);
    }
    for (const config::Prepare& prepare : config_.prepare)
      attempt(prepare.step, [&] { return stages_.prepare(prepare); });
    if (project_.generator() != config::Generator::None)
      attempt("generate", [&] { return stages_.generate(); });
    attempt("build", [&] { return stages_.build("build", config_.build.targets, config_.build.keep_going); });
  }

  std::vector<select::Decision> analyze() {
    std::vector<select::Decision> decisions(config_.tests.size());
    const auto decide = [&](RunningStep& step) {
      const std::string all_because = !config_.selection.enabled ? "selection is off"
                                      : job_.request != 0        ? "an operator has asked for this build"
                                                                 : "";
      if (all_because.empty()) decisions = select_tests(site_, repository_, project_, job_.revision);
      for (std::size_t index = 0; index < decisions.size(); ++index) {
        step.print(printable(fmt::format("{} {}: {}{}", decisions[index].run ? "run " : "skip",
                                         config_.tests[index].step, decisions[index].reason, all_because)));
      }
      return fmt::format("{} of {} to run", std::ranges::count(decisions, true, &select::Decision::run),
                         count_of(decisions.size(), "suite"));
    };
    attempt("analyze", [&] { return stages_.own("analyze", decide); });
    return decisions;
  }

  void run_tests() {
    if (config_.tests.empty()) return;
    const std::vector<select::Decision> decisions = analyze();
    std::set<std::string> asked_after;
    for (const Incident& incident : store::open_incidents(site_.store, config_.name)) {
      asked_after.insert(incident.cause.tests.begin(), incident.cause.tests.end());
    }
    for (std::size_t index = 0; index < decisions.size(); ++index) {
      const config::Test& test = config_.tests[index];
      if (!decisions[index].run && blocked_.empty()) {
        build_.steps.push_back(stages_.skip(test.step, decisions[index].reason));
        continue;
      }
      const auto run = [&] {
        // ninja would take the test for done when only files that it doesn't know have changed.
        if (!test.paths.empty()) forget_result(project_, test, site_.stop);
        return stages_.test(test, asked_after, {});
      };
      attempt(test.step, run, false);
    }
  }

  std::vector<std::string> pending_sources() const {
    std::vector<std::string> pending = sources_;
    std::erase_if(pending, [&](const std::string& source) {
      return std::ranges::count(build_.ports, source, &Port::source) == 0 &&
             std::ranges::count(build_.leftovers, source, &Leftover::source) == 0;
    });
    return pending;
  }

  void finish(bool cancelled) {
    const bool aborted = std::ranges::count(reports_, Result::Aborted,
                                            [](const StepReport& each) { return each.step.result; }) > 0;
    std::vector<Digest> digests;
    digests.reserve(reports_.size());
    for (const StepReport& report : reports_) digests.push_back(report.seen.digest);
    if (Digest digest = digest::merge(std::move(digests)); digest.failed) build_.digest = std::move(digest);
    build_.finished_at = now();

    const bool counts = on_branch_ && !aborted;
    std::optional<IncidentBook> book;
    if (counts)
      book.emplace(site_, repository_, project_, build_, reports_, Origin{builder_.cursor, carried_});

    sql::Transaction transaction(site_.store);
    if (counts) {
      book->write();
      record_passes();
      announce_leftovers();
    }
    if (aborted) build_.result = Result::Aborted;
    settle(site_, build_);
    if (counts || (on_branch_ && cancelled)) {
      const bool carried_through = build_.result != Result::Error;
      store::save_cursor(site_.store, config_.name, carried_through ? job_.revision : builder_.cursor,
                         ported_                           ? pending_sources()
                         : carried_through && config_.port ? sources_
                                                           : carried_);
    }
    if (job_.request != 0 && (!aborted || cancelled)) store::remove_request(site_.store, job_.request);
    if (counts)
      store::add_event(
          site_.store,
          {.kind = EventKind::BuildFinished, .builder = config_.name, .build_number = build_.number});
    transaction.commit();
    log::info(
        "build {} {}{}", build_.number, name_of(build_.result),
        build_.digest && !build_.digest->causes.empty() ? ": " + build_.digest->causes.front().headline : "");
  }

  void record_passes() {
    for (const StepReport& report : reports_) {
      report.passed() ? record_pass(site_, project_, report.step.name, job_.revision, pending_sources())
                      : store::outdate_pass(site_.store, config_.name, report.step.name);
    }
  }

  void announce_leftovers() {
    for (const Leftover& leftover : build_.leftovers) {
      if (std::ranges::count(carried_, leftover.source) > 0) continue;
      store::add_event(site_.store, {.kind = EventKind::PortLeft,
                                     .builder = config_.name,
                                     .build_number = build_.number,
                                     .text = fmt::format("{}: {} ({})", short_sha(leftover.source),
                                                         leftover.reason, join(leftover.files, ", "))});
    }
  }

  const Site& site_;
  const config::Config& config_;
  const Job& job_;
  bool on_branch_;
  git::Repository repository_;
  Project project_;
  Builder builder_;
  std::vector<std::string> carried_;
  std::vector<std::string> sources_;
  Build build_;
  std::int64_t key_;
  Stages stages_;
  std::vector<StepReport> reports_;
  std::string blocked_;  // Why no further step runs.
  bool ported_ = false;
};

}  // namespace

Build run_build(const Site& site, const Job& job, const std::atomic<bool>& cancelled) {
  return BuildRun(site, job).run(cancelled);
}

}  // namespace tw::pipeline
