#include "investigation/prober.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/log.h"
#include "base/text.h"
#include "digest/fold.h"
#include "git/revert.h"
#include "investigation/build_result.h"
#include "investigation/step_reading.h"
#include "steps/step_order.h"
#include "store/incidents.h"
#include "workspace/empty_build.h"
#include "workspace/ninja_log.h"
#include "workspace/reach_finder.h"
#include "workspace/remake.h"

namespace tw::investigation {
namespace {

using Names = std::vector<std::string>;

constexpr std::size_t kMostEdgesBuilt = 300;

// A target that compiles something is trusted to name all that it needs.
bool needs_build_step(const workspace::BuildGraph& graph, const config::Test& test) {
  return test.target.empty() || std::ranges::none_of(graph.inputs({test.target}), workspace::is_object_file);
}

class ProbeRun {
 public:
  ProbeRun(const steps::Context& context, git::Repository& repository, const Incident& incident,
           std::span<const Symptom> symptoms, const ProbeOrder& order, const std::string& revision,
           Build first_build, const store::StepOwner& owner, ProbeResult& result)
      : context_(context),
        incident_(incident),
        symptoms_(symptoms),
        order_(order),
        result_(result),
        causes_(incident.causes),
        first_build_(std::move(first_build)),
        project_(context.workspace, repository, revision,
                 order.depth == ProbeDepth::Incremental ? workspace::Cache::On : workspace::Cache::Off),
        graph_(project_),
        runner_(context, owner, repository, project_) {
    for (std::size_t index = 0; index < symptoms.size(); ++index)
      unanswered_[symptoms[index].step].push_back(index);
  }

  void run() {
    std::optional<workspace::EmptyBuild> empty;
    if (order_.depth == ProbeDepth::Clean) empty.emplace(project_);
    for (const steps::PlannedStep& step : steps::steps_of(project_)) {
      if (unanswered_.empty() || context_.stop.stop_requested()) break;
      const std::optional<steps::StepReport> report = perform(step);
      if (!report) continue;
      answer(*report);
      if (!report->passed() && (step.kind < StepKind::Build || !context_.workspace.outage().empty())) break;
    }
    for (const auto& [step, indices] : unanswered_) {
      for (const std::size_t index : indices) result_.findings[index].detail = obstacle_;
    }
  }

  bool has_met_machine_fault() const { return has_met_machine_fault_; }

 private:
  std::optional<steps::StepReport> perform(const steps::PlannedStep& step) {
    if (step.kind == StepKind::Pull) return runner_.pull(order_.port_sources);
    if (step.kind == StepKind::Prepare) return runner_.prepare(*step.prepare);
    if (step.kind == StepKind::Generate) return runner_.generate();
    if (!unanswered_.contains(step.name)) return std::nullopt;
    try {
      return build_or_test(step);
    } catch (const std::exception& error) {
      // The graph can't be read here, which the whole step will show.
      log::warning("incident {}: {}", incident_.id, error.what());
      return step.test != nullptr && build_everything()
                 ? runner_.test(*step.test, order_of(symptoms_of(step.name)))
                 : runner_.build();
    }
  }

  // A try's builds are not among the builder's.
  steps::TestOrder order_of(std::span<const Symptom> symptoms) const {
    return first_build_.try_id ? order_for(first_build_, symptoms) : order_for(context_, symptoms);
  }

  std::vector<Symptom> symptoms_of(const std::string& step) const {
    std::vector<Symptom> own;
    for (const std::size_t index : unanswered_.at(step)) own.push_back(symptoms_[index]);
    return own;
  }

  std::optional<steps::StepReport> build_or_test(const steps::PlannedStep& step) {
    const std::vector<Symptom> symptoms = symptoms_of(step.name);
    const std::optional<Names> edges = keep_known_edges(symptoms);
    std::optional<workspace::Remake> remake;
    if (order_.depth == ProbeDepth::Remade) remake.emplace(project_, edges.value_or(Names()), absent_edges_);
    if (edges) {
      graph_.remove_outputs(*edges);
      steps::StepReport report = runner_.build(step.name, *edges);
      report.seen.ran_to_the_end = false;
      forget_tests(step, symptoms);
      return report;
    }
    if (step.test == nullptr) return runner_.build(step.name, project_.build().targets);

    steps::TestOrder order = order_of(symptoms);
    order.only_these = !order_.in_suite && order.asked_after.size() == symptoms.size();
    if (needs_build_step(graph_, *step.test) && !build_only_for(*step.test, order) && !build_everything())
      return std::nullopt;
    // ninja must run the test now, and again in the next build, whatever it has recorded.
    forget_tests(step, symptoms);
    steps::StepReport report = runner_.test(*step.test, order);
    forget_tests(step, symptoms);
    return report;
  }

  // Narrows the causes to edges that this revision has. Returns those, or none if the whole step is needed.
  // So it is where a cause has none of its edges, since their sources may have had other names here.
  std::optional<Names> keep_known_edges(const std::vector<Symptom>& symptoms) {
    std::vector<Cause*> causes;
    Names wanted;
    for (Cause& cause : causes_) {
      if (cause.step != symptoms.front().step || !bisect::is_of_edges(cause)) continue;
      causes.push_back(&cause);
      std::ranges::copy(cause.edges, std::back_inserter(wanted));
    }
    if (causes.empty()) return std::nullopt;
    const std::set<std::string> known = graph_.known_among(wanted);
    const std::size_t share = std::clamp<std::size_t>(kMostEdgesBuilt / causes.size(), 1, kMostEdgesOfCause);
    Names edges;
    for (Cause* cause : causes) {
      Names own = cause->edges;
      std::erase_if(own, [&](const std::string& edge) { return !known.contains(edge); });
      own.resize(std::min(own.size(), share));
      std::ranges::copy(own, std::back_inserter(edges));
      if (own.empty()) {
        absent_edges_.push_back(cause->edges.front());
      } else {
        cause->edges = std::move(own);
      }
    }
    const CauseIndex index(causes_);
    if (absent_edges_.empty() && std::ranges::all_of(symptoms, [&](const Symptom& each) {
          return bisect::is_of_edges(index.of(each));
        }))
      return edges;
    graph_.remove_outputs(edges);
    return std::nullopt;
  }

  // Only cheap probes may do this, since a test can run more programs than its command names.
  bool build_only_for(const config::Test& test, const steps::TestOrder& order) {
    if (!order.only_these || order_.depth != ProbeDepth::Incremental || is_built_) return false;
    const Names targets = steps::targets_of_tests(project_, test, order);
    return !targets.empty() && runner_.build(step_name(StepKind::Build), targets).passed();
  }

  // Returns whether tests can run. They can after a failure too, once no older revision's program is left.
  bool build_everything() {
    if (is_built_) return *is_built_;
    const steps::StepReport report = runner_.build(step_name(StepKind::Build), project_.build().targets);
    answer(report);
    Names failed = report.seen.digest.failed_edges;
    is_built_ =
        report.passed() || (report.step.result == Result::Failed && !failed.empty() && report.step.exit_code);
    if (report.passed() || !*is_built_) return *is_built_;
    is_built_ = false;
    graph_.remove_outputs(graph_.with_dependents(failed));
    std::ranges::sort(failed);
    unbuilt_ = "without " + digest::fold_names(failed);
    return *(is_built_ = true);
  }

  void forget_tests(const steps::PlannedStep& step, const std::vector<Symptom>& symptoms) const {
    if (step.test != nullptr) steps::forget_result(project_, *step.test);
    const CauseIndex index(causes_);
    for (const Symptom& symptom : symptoms) {
      const Cause& cause = index.of(symptom);
      if (cause.kind != CauseKind::Compile && cause.kind != CauseKind::Link)
        graph_.remove_outputs(cause.edges);
    }
  }

  void answer(const steps::StepReport& report) {
    const std::vector<Cause>& shown = report.seen.digest.causes;
    const std::string reason = shown.empty() ? report.step.reason : shown.front().headline;
    if (!report.passed() && unbuilt_.empty()) obstacle_ = reason;
    has_met_machine_fault_ = has_met_machine_fault_ || report.step.result == Result::Error;
    if (!unanswered_.contains(report.step.name)) return;

    const std::vector<Symptom> symptoms = symptoms_of(report.step.name);
    const CauseIndex causes(causes_);
    const std::vector<bisect::Answer> answers =
        read_answers(context_, report, symptoms, causes, companions_in(first_build_, report.step.name));
    const std::vector<std::size_t> indices = unanswered_.extract(report.step.name).mapped();
    for (std::size_t each = 0; each < indices.size(); ++each) {
      ProbeResult::Finding& finding = result_.findings[indices[each]] =
          qualified(answers[each], causes.of(symptoms[each]), reason);
      const std::string& test = symptoms[each].test;
      finding.has_passed = finding.answer == bisect::Answer{ProbeOutcome::Passes};
      // For all that a search can tell, the test isn't there yet.
      if (finding.has_passed && !test.empty() && !report.seen.passed_tests.contains(test))
        finding = {{ProbeOutcome::Passes, ProbeRemark::Absent}, "the log doesn't name the test", true};
    }
    result_.probe.alone = result_.probe.alone || report.seen.alone;
    result_.reports.push_back(report);
  }

  ProbeResult::Finding qualified(bisect::Answer answer, const Cause& cause, const std::string& reason) const {
    if (!unbuilt_.empty()) {
      // A test that is missing, or fails in a new way, may only lack its program.
      if (answer.outcome == ProbeOutcome::Skipped || answer.remark == ProbeRemark::Absent)
        return {{}, obstacle_};
      return {{answer.outcome, ProbeRemark::PartlyBuilt}, unbuilt_};
    }
    if (answer.outcome == ProbeOutcome::Skipped) return {answer, reason};
    if (answer.outcome == ProbeOutcome::Passes && !cause.edges.empty() &&
        std::ranges::count(absent_edges_, cause.edges.front()) > 0)
      answer.remark = ProbeRemark::Absent;
    return {answer, answer.remark == ProbeRemark::Absent ? "it isn't there at this revision" : ""};
  }

  const steps::Context& context_;
  const Incident& incident_;
  std::span<const Symptom> symptoms_;
  const ProbeOrder& order_;
  ProbeResult& result_;
  std::vector<Cause> causes_;
  Build first_build_;
  workspace::Project project_;
  workspace::BuildGraph graph_;
  steps::StepRunner runner_;
  std::map<std::string, std::vector<std::size_t>> unanswered_;  // The symptoms of each step.
  Names absent_edges_;
  std::optional<bool> is_built_;
  std::string unbuilt_;  // What the tests have had to do without.
  std::string obstacle_ = "the step doesn't exist at this revision";
  bool has_met_machine_fault_ = false;
};

}  // namespace

Probe ProbeResult::finished_with(const Finding& finding) const {
  Probe finished = probe;
  finished.outcome = finding.answer.outcome;
  finished.remark = finding.answer.remark;
  if (!finding.detail.empty()) finished.detail += (finished.detail.empty() ? "" : ": ") + finding.detail;
  return finished;
}

ProbeResult run_probe(const steps::Context& context, git::Repository& repository, const Incident& incident,
                      std::span<const Symptom> symptoms, const ProbeOrder& order) {
  std::optional<std::string> revision = order.revision;
  Names reverted;
  for (const std::string& sha : order.reverted) {
    if (revision) revision = git::commit_revert(repository, *revision, sha);
    reverted.push_back(short_sha(sha));
  }
  ProbeResult result{
      .probe = {.incident_id = incident.id,
                .revision = order.revision,
                .purpose = order.purpose,
                .depth = order.depth,
                .is_control = order.is_control,
                .detail = reverted.empty() ? ""
                                           : fmt::format("{} with {} reverted", short_sha(order.revision),
                                                         join(reverted, ", ")),
                .started_at = now()},
      .findings = std::vector<ProbeResult::Finding>(symptoms.size(), {.detail = "the revert has conflicts"})};
  store::save_probe(context.store, result.probe);
  bool is_void = false;
  if (revision) {
    ProbeRun run(context, repository, incident, symptoms, order, *revision, first_build_of(context, incident),
                 {.probe = result.probe.id}, result);
    run.run();
    is_void =
        run.has_met_machine_fault() && order.excuse_machine && incident.cause().kind != CauseKind::Machine;
  }
  if (const std::string outage = context.workspace.outage(); !outage.empty()) {
    result.probe.finished_at = now();
    result.probe = result.finished_with({{ProbeOutcome::Aborted}, printable(outage)});
    store::save_probe(context.store, result.probe);
    throw machine::Unreachable(outage);
  }
  result.probe.finished_at = now();
  if (is_void || context.stop.stop_requested()) {
    result.probe =
        result.finished_with({{ProbeOutcome::Aborted}, is_void ? result.findings.front().detail : "stopped"});
    result.findings.clear();
    store::save_probe(context.store, result.probe);
  }
  return result;
}

ProbeResult run_probe_of_try(const steps::Context& context, git::Repository& repository,
                             const Build& shown_in, std::span<const Symptom> symptoms,
                             const ProbeOrder& order, std::int64_t key) {
  const Incident failures{.causes = shown_in.digest.value().causes};
  ProbeResult result{.findings = std::vector<ProbeResult::Finding>(symptoms.size())};
  ProbeRun(context, repository, failures, symptoms, order, order.revision, shown_in, {.build = key}, result)
      .run();
  return result;
}

Duration cost_of_clean_probe(const workspace::Project& project, const Incident& incident) {
  try {
    const workspace::BuildGraph graph(project);
    std::set<std::string> targets;
    std::set<std::string> suites;
    std::set<std::string> suite_targets;
    bool needs_all = false;
    for (const Cause& cause : incident.causes) {
      const std::string step = cause.step.value_or("");
      if (step_kind(step) < StepKind::Build) continue;
      const config::Test* test = project.workspace().settings().find_test(step);
      if (bisect::is_of_edges(cause)) {
        std::ranges::copy(cause.edges | std::views::take(kMostEdgesOfCause),
                          std::inserter(targets, targets.end()));
      } else if (!suites.insert(step).second) {
        continue;
      } else if (test == nullptr || needs_build_step(graph, *test)) {
        needs_all = true;
      } else {
        targets.insert(test->target);
        suite_targets.insert(test->target);
      }
    }
    if (targets.empty() && !needs_all) return {};
    const std::set<std::string> known = graph.known_among({targets.begin(), targets.end()});
    const workspace::NinjaLog record(project);
    // An edge that has never passed may be new, and then the parent is built whole.
    needs_all = needs_all || known.size() < targets.size() ||
                std::ranges::any_of(
                    known,
                    [&](const std::string& target) {
                      return !suite_targets.contains(target) && record.cost_of({target}) == Duration::zero();
                    });
    return record.cost_of(
        graph.products(needs_all ? project.build().targets : Names(known.begin(), known.end())));
  } catch (const std::exception&) {
    return {};  // A graph that can't be read is itself a reason to start afresh.
  }
}

}  // namespace tw::investigation
