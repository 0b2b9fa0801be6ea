#include "service/daemon.h"

#include <future>

#include "base/log.h"
#include "base/text.h"
#include "http/server.h"
#include "notify/courier.h"
#include "os/system.h"
#include "pipeline/poller.h"
#include "search/background_indexer.h"
#include "service/session.h"
#include "service/watchdog.h"
#include "service/worker.h"
#include "store/events.h"

namespace tw::service {
namespace {

using Lane = EventLoop::Lane;
using pipeline::Site;

constexpr int kPollFailuresToAlert = 3;
constexpr std::chrono::minutes kLongestBackOff(10);
constexpr std::chrono::seconds kLoopPatience(10);

class Daemon {
 public:
  explicit Daemon(const config::Config& config)
      : config_(config),
        watchdog_(config),
        session_(
            config, [this](bool poll_now) { poll_now ? poll() : work(); },
            [this] { watchdog_.note_progress(); }),
        courier_(config),
        server_(config, [this] { return health_problem(); }) {
    if (config.search.enabled) indexer_.emplace(config.clone_dir(), config.index_file());
  }

  void run() {
    log::info("{} is watching {}", config_.name, without_credentials(config_.source.url));
    poll();
    session_.loop().run();
    log::info("stopped");
  }

 private:
  void poll() {
    poll_again_ = session_.is_busy(Lane::Poll);
    if (poll_again_) return;
    session_.start(
        Lane::Poll, [this](const Site& site, auto&) { polled_tip_ = poller_.poll(site); },
        [this](const std::string&) { after_poll(); });
  }

  void after_poll() {
    const std::string tip = std::exchange(polled_tip_, "");
    const Duration interval = config_.source.poll;
    const Duration wait =
        back_off(poller_.failures() + 1, interval, std::max<Duration>(interval, kLongestBackOff));
    session_.loop().set_timer(Lane::Poll, poll_again_ ? Duration::zero() : wait, [this] { poll(); });
    report_if_stuck();
    if (!tip.empty() && !reported_stuck_) courier_.polled();
    courier_.wake();
    if (indexer_ && !tip.empty() && std::exchange(indexed_tip_, tip) != tip) indexer_->index(tip);
    // After a fault of its own, the worker waits for its timer.
    if (watchdog_.faults_in_a_row() == 0) work();
  }

  void work() {
    work_again_ = session_.is_busy(Lane::Work);
    if (work_again_) return;
    watchdog_.note_progress();
    session_.start(
        Lane::Work,
        [this](const Site& site, auto& cancelled) { next_turn_ = worker_.take_turn(site, cancelled); },
        [this](const std::string& fault) { after_work(fault); });
  }

  void after_work(const std::string& fault) {
    watchdog_.note_end_of_turn(fault);
    courier_.wake();
    if (next_turn_ != Duration::zero() && std::exchange(has_worked_, false)) os::release_free_memory();
    has_worked_ = has_worked_ || next_turn_ == Duration::zero();
    if (work_again_) next_turn_ = Duration::zero();
    if (!fault.empty())
      next_turn_ = back_off(watchdog_.faults_in_a_row(), config_.build.retry, kLongestBackOff);
    if (next_turn_) session_.loop().set_timer(Lane::Work, *next_turn_, [this] { work(); });
  }

  void report_if_stuck() {
    const std::optional<std::string> problem = watchdog_.problem();
    try {
      if (problem && !reported_stuck_) {
        store::add_event(session_.store(),
                         {.kind = EventKind::Stuck, .builder = config_.name, .text = *problem});
      }
      reported_stuck_ = problem.has_value();
    } catch (const Error& error) {
      log::error("cannot tell the owners that {}: {}", *problem, error.what());
    }
  }

  std::optional<std::string> health_problem() {
    const auto echo = std::make_shared<std::promise<void>>();
    session_.loop().post([echo] { echo->set_value(); });
    if (echo->get_future().wait_for(kLoopPatience) != std::future_status::ready)
      return "the event loop doesn't answer";
    return watchdog_.problem();
  }

  const config::Config& config_;
  Watchdog watchdog_;
  pipeline::Poller poller_{kPollFailuresToAlert};
  Worker worker_;
  Session session_;
  notify::Courier courier_;
  std::optional<search::BackgroundIndexer> indexer_;
  http::Server server_;
  std::string polled_tip_;
  std::string indexed_tip_;
  std::optional<Duration> next_turn_;
  bool poll_again_ = false;
  bool work_again_ = false;
  bool has_worked_ = false;
  bool reported_stuck_ = false;
};

}  // namespace

void run_daemon(const config::Config& config) { Daemon(config).run(); }

OnceOutcome run_once(const config::Config& config) {
  OnceOutcome outcome{.machine_fault = true};
  Session session(config, [](bool) {}, [] {});
  bool polled = false;
  const auto deliver = [&] {
    session.start(
        Lane::Poll, [&](const Site&, auto&) { notify::deliver_due(config, polled); },
        [&](const std::string&) { session.end(); });
  };
  const auto work = [&] {
    session.start(
        Lane::Work,
        [&](const Site& site, auto& cancelled) { outcome.build = Worker().run_once(site, cancelled); },
        [&](const std::string& fault) {
          outcome.machine_fault = !fault.empty();
          deliver();
        });
  };
  session.start(
      Lane::Poll, [&](const Site& site, auto&) { polled = !pipeline::Poller(1).poll(site).empty(); },
      [&](const std::string&) { polled ? work() : deliver(); });
  session.loop().run();
  return outcome;
}

}  // namespace tw::service
