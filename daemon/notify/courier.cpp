#include "notify/courier.h"

#include <condition_variable>
#include <future>
#include <list>
#include <mutex>
#include <thread>

#include "base/log.h"
#include "notify/heartbeat.h"
#include "notify/planner.h"
#include "notify/sender.h"

namespace tw::notify {
namespace {

using namespace std::chrono_literals;

// A thread that does its job at the start, when woken, and at the time that the job last returned.
class Worker {
 public:
  using Job = std::function<std::optional<Time>(const std::stop_token&)>;

  explicit Worker(Job job)
      : job_(std::move(job)), thread_([this](const std::stop_token& stop) { run(stop); }) {}

  void wake() {
    const std::scoped_lock lock(mutex_);
    woken_ = true;
    bell_.notify_one();
  }

  void request_stop() { thread_.request_stop(); }

 private:
  void run(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::optional<Time> next;
      try {
        next = job_(stop);
      } catch (const std::exception& error) {
        log::error("alerts are held up: {}", error.what());
        next = now() + 20s;
      }
      std::unique_lock lock(mutex_);
      bell_.wait_for(lock, stop, next ? *next - now() : Duration(24h), [&] { return woken_; });
      woken_ = false;
    }
  }

  Job job_;
  std::mutex mutex_;
  std::condition_variable_any bell_;
  bool woken_ = false;
  std::jthread thread_;
};

// A channel's own connection to the store, and its sender.
struct Line {
  Line(const config::Config& config, const config::Channel& channel)
      : store(config.database_file()), sender(store, config, channel) {}

  store::Store store;
  Sender sender;
};

// Logs only the first of a run of failures. Returns whether it worked.
bool beat(const std::string& url, bool worked_before, const std::stop_token& stop) {
  const Outcome outcome = call_heartbeat(url, stop);
  if (!outcome.ok() && worked_before && !stop.stop_requested()) {
    log::warning("the heartbeat failed: {}; {}", outcome.detail, outcome.remedy);
  }
  return outcome.ok();
}

}  // namespace

struct Courier::Workers {
  explicit Workers(const config::Config& config) : store(config.database_file()) {
    resume_outbox(store, config.alerts);
    for (const config::Channel& channel : config.alerts.channels) {
      Line& line = lines.emplace_back(config, channel);
      senders.emplace_back([&line](const std::stop_token& stop) { return line.sender.send_due(stop); });
    }
    planner.emplace([this, &config](const std::stop_token& /*stop*/) {
      const std::optional<Time> next = plan(store, config, config.alerts.gather, now());
      if (store::count_waiting_deliveries(store) > 0) std::ranges::for_each(senders, &Worker::wake);
      return next;
    });
    if (config.alerts.heartbeat_url.empty()) return;
    heart.emplace([this, &config, worked = true](const std::stop_token& stop) mutable {
      if (has_polled.exchange(false)) worked = beat(config.alerts.heartbeat_url, worked, stop);
      return std::optional<Time>();
    });
  }

  store::Store store;
  std::list<Line> lines;
  std::atomic<bool> has_polled = false;
  std::list<Worker> senders;
  std::optional<Worker> planner;
  std::optional<Worker> heart;
};

Courier::Courier(const config::Config& config) : workers_(std::make_unique<Workers>(config)) {}

// The senders all stop at once, not each after the one before it.
Courier::~Courier() { std::ranges::for_each(workers_->senders, &Worker::request_stop); }

void Courier::wake() { workers_->planner->wake(); }

void Courier::polled() {
  wake();  // For what another process has written.
  workers_->has_polled = true;
  if (workers_->heart) workers_->heart->wake();
}

void deliver_due(const config::Config& config, bool polled) {
  store::Store store(config.database_file());
  resume_outbox(store, config.alerts);
  plan(store, config, Duration::zero(), now());
  std::vector<std::future<void>> tries;
  tries.reserve(config.alerts.channels.size());
  for (const config::Channel& channel : config.alerts.channels) {
    tries.push_back(std::async(std::launch::async, [&] { Line(config, channel).sender.send_due(); }));
  }
  if (polled && !config.alerts.heartbeat_url.empty()) beat(config.alerts.heartbeat_url, true, {});
  for (std::future<void>& each : tries) each.get();
}

}  // namespace tw::notify
