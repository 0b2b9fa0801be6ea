#pragma once

#include <atomic>
#include <chrono>
#include <optional>

#include "pipeline/build_run.h"
#include "pipeline/investigator.h"

namespace tw::service {

// Decides what the build machine does next (a build, a probe or upkeep) and does it. For one thread.
class Worker {
 public:
  // Does one piece of work. Returns how long to wait before the next; none when only news can bring any.
  // `cancelled` tells an operator's cancel from a shutdown, once the site's stop has come.
  std::optional<Duration> take_turn(const pipeline::Site& site, const std::atomic<bool>& cancelled);

  // At most one build, with no waiting for a retry, and then all that there is to investigate.
  // Returns the build as it stands after that.
  std::optional<Build> run_once(const pipeline::Site& site, const std::atomic<bool>& cancelled);

 private:
  using Clock = std::chrono::steady_clock;
  struct DueJob {
    pipeline::Job job;
    Duration wait{};
  };

  static std::optional<DueJob> next_job(const pipeline::Site& site);
  Build build(const pipeline::Site& site, const pipeline::Job& job, const std::atomic<bool>& cancelled);
  bool investigate(const pipeline::Site& site, const std::atomic<bool>& cancelled);

  pipeline::Investigator investigator_;
  Clock::time_point probes_yield_at_;
};

}  // namespace tw::service
