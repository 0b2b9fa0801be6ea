#pragma once

#include <atomic>
#include <string>

#include "model/build.h"
#include "pipeline/site.h"

namespace tw::pipeline {

struct Job {
  std::string revision;
  std::string trigger;
  bool clean = false;
  std::int64_t request = 0;  // The operator's request that it answers, if any.
};

// Runs one build and records all that follows from it. When the site's stop comes, the build is aborted:
// for good if `cancelled` is set by then, and otherwise to be made again.
Build run_build(const Site& site, const Job& job, const std::atomic<bool>& cancelled);

}  // namespace tw::pipeline
