#pragma once

#include <string>

#include "pipeline/site.h"

namespace tw::pipeline {

// Fetches the branch and stores what it finds. A remote that keeps failing is one incident.
class Poller {
 public:
  // The owners hear of a failing remote at its `failures_to_alert`th failure in a row.
  explicit Poller(int failures_to_alert) : failures_to_alert_(failures_to_alert) {}

  // Returns the tip, or nothing when the poll has failed.
  std::string poll(const Site& site);
  int failures() const { return failures_; }

 private:
  std::string fetch_or_fetch_anew(const Site& site);
  std::string fetch(const Site& site);
  void record_fault(const Site& site, const std::string& message) const;

  int failures_to_alert_;
  int failures_ = 0;
  std::string branch_;  // Empty until the clone has been set up.
};

}  // namespace tw::pipeline
