#include "builder/clean_build.h"

#include <algorithm>

#include "base/files.h"
#include "base/log.h"
#include "base/text.h"
#include "store/builders.h"
#include "workspace/project.h"
#include "workspace/second_checkout.h"

namespace tw::builder {
namespace {

using workspace::SecondCheckout;

constexpr int kMostBuildsAhead = 5;
// Its turn then lasts this part of the time that those builds took.
constexpr int kShareOfBusyTime = 4;
constexpr Duration kShortestTurn = std::chrono::seconds(5);

// The two files are on the daemon's computer, so that the builder can plan while its machine is away.
std::filesystem::path interval_file(const steps::Context& context) {
  return context.settings.scratch_dir / "workspace/clean-at";
}

// When it began, its revision and the sources of its ports, one a line.
std::filesystem::path job_file(const steps::Context& context) {
  return SecondCheckout::folder(context.settings) / "job";
}

void start_interval(const steps::Context& context) { write_file(interval_file(context), format_time(now())); }

// Decides when a step of the clean build is stopped for other work.
class WayGiver {
 public:
  // With a `share`, the turn lasts at least that long, and gets something done.
  WayGiver(const std::function<bool()>& is_awaited, std::optional<Duration> share)
      : is_awaited_(is_awaited),
        is_owed_(share),
        share_end_(Clock::now() + share.value_or(Duration::zero())) {}

  std::stop_source& source() { return source_; }

  void watch(const Step& step, std::string_view output) {
    if (step.kind() == StepKind::Build) {
      tail_ = tail_.substr(tail_.size() - std::min(tail_.size(), kFailed.size())).append(output);
      // A second try could pass, as where an edge lacks a dependency, and that is what this build is to find.
      has_failed_ = has_failed_ || contains(tail_, kFailed);
      if (has_failed_) return;
      // ninja prints a line as each edge ends. Other steps would have to start again, so they get their end.
      if (Clock::now() >= share_end_ && contains(output, "] ")) is_owed_ = false;
    }
    if (is_owed_ || Clock::now() < next_look_) return;
    next_look_ = Clock::now() + kLookInterval;
    if (is_awaited_()) source_.request_stop();
  }

  bool must_stop_after(const Step& step) {
    if (step.result != Result::Passed && step.kind() != StepKind::Test) return false;  // It is all but done.
    return Clock::now() >= share_end_ && is_awaited_();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::string_view kFailed = "\nFAILED: ";
  static constexpr std::chrono::milliseconds kLookInterval{500};

  const std::function<bool()>& is_awaited_;
  bool is_owed_;
  Clock::time_point share_end_;
  Clock::time_point next_look_;
  std::stop_source source_;
  std::string tail_;
  bool has_failed_ = false;
};

}  // namespace

std::optional<Duration> CleanBuild::wait(const steps::Context& context) {
  const Duration every = context.settings.build.clean_every;
  if (every == Duration::zero()) {
    SecondCheckout::remove(context.workspace);
    return std::nullopt;
  }
  if (store::find_builder(context.store, context.settings.name)->cursor.empty()) return std::nullopt;
  if (std::filesystem::exists(job_file(context))) return Duration::zero();
  const std::optional<Time> last = parse_time(read_file_if_there(interval_file(context)));
  if (last && *last <= now()) return std::max(*last + every - now(), Duration::zero());
  start_interval(context);  // An earlier release kept no count, or the clock has been set back.
  return every;
}

void CleanBuild::note_other_build(const steps::Context& context, const Build& build, Duration took) {
  // One that was cut short, or is of an old revision, has not checked the branch's incremental builds.
  const bool is_decided = build.result == Result::Passed || build.result == Result::Failed;
  if (build.clean && is_decided && build.is_on_branch()) return restart_interval(context);
  if (wait(context) != Duration::zero()) return;
  ++builds_ahead_;
  time_ahead_ += took;
}

bool CleanBuild::is_starved() const { return builds_ahead_ >= kMostBuildsAhead; }

void CleanBuild::restart_interval(const steps::Context& context) {
  *this = {};
  std::filesystem::remove(job_file(context));
  SecondCheckout::remove(context.workspace);
  start_interval(context);
}

Job CleanBuild::job(const steps::Context& context) {
  const std::string cursor = store::find_builder(context.store, context.settings.name)->cursor;
  const git::Repository repository = context.mirror.open();
  std::vector<std::string> lines;
  const std::string saved = read_file_if_there(job_file(context));
  for (const std::string_view line : split_lines(saved)) lines.emplace_back(line);
  // A force-push may have dropped its revision.
  if (lines.size() < 2 || !repository.resolve(lines[1]) || !repository.is_ancestor(lines[1], cursor)) {
    restart_interval(context);
    lines = {format_time(now()), cursor};
    std::ranges::move(store::pending_ports(context.store, context.settings.name), std::back_inserter(lines));
    write_file(job_file(context), join(lines, "\n"));
  }
  return {.revision = lines[1],
          .trigger = lines[1] == cursor ? Trigger::Clean : Trigger::Overtaken,
          .port_sources = std::vector(lines.begin() + 2, lines.end()),
          .started_at = parse_time(lines[0])};
}

std::optional<Build> CleanBuild::advance(const steps::Context& context,
                                         const std::function<bool()>& must_give_way,
                                         Interruption& interruption) {
  WayGiver giver(must_give_way, is_starved()
                                    ? std::optional(std::max(time_ahead_ / kShareOfBusyTime, kShortestTurn))
                                    : std::nullopt);
  const std::stop_callback pass_on(context.stop, [&] { giver.source().request_stop(); });
  const Duration since_last_turn = std::max(now() - last_turn_.value_or(now()), Duration::zero());
  std::optional<Build> build;
  try {
    const Job due = job(context);
    SecondCheckout second(context.workspace, giver.source().get_token());
    const workspace::Project project(context.workspace, context.mirror.open(), due.revision);
    std::string key = format_time(due.started_at.value_or(Time())) + project.fingerprint({});
    for (const config::Test& test : context.settings.tests) key += project.fingerprint(test);
    if (std::exchange(progress_key_, key) != key) progress_ = {};
    log::info("clean build of {}", short_sha(due.revision));
    second.set_up(project.dir());

    Draft draft(SecondCheckout::folder(context.settings) / "steps.db", progress_);
    const steps::Context of_steps{
        .settings = second.workspace().settings(),
        .store = context.store,
        .mirror = context.mirror,
        .workspace = second.workspace(),
        .stop = giver.source().get_token(),
        .on_step = context.on_step,
        .on_output = [&](const Step& step, std::string_view output) { giver.watch(step, output); },
        .draft = &draft.store()};
    const std::size_t done_before = progress_.done.size();
    const bool was_starved = is_starved();
    build = resume_build(context, due, interruption,
                         {of_steps, draft, [&](const Step& step) { return giver.must_stop_after(step); }});
    // Moments between two builds don't count as a turn: they may all be too short for one edge.
    if (was_starved || progress_.done.size() > done_before) {
      builds_ahead_ = 0;
      time_ahead_ = {};
    } else if (interruption.is_awaited()) {
      ++builds_ahead_;
      time_ahead_ += since_last_turn;
    }
  } catch (const std::exception&) {
    // Tried again at once, it would keep the builder from its other work.
    if (!context.stop.stop_requested() && context.workspace.outage().empty()) restart_interval(context);
    throw;
  }
  last_turn_ = now();
  build ? restart_interval(context) : log::info("the clean build has stopped, and will go on later");
  return build;
}

}  // namespace tw::builder
