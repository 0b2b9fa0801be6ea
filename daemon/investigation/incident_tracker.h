#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "investigation/quarantine.h"
#include "investigation/step_reading.h"

namespace tw::investigation {

// Where the builder stood before a build.
struct Origin {
  std::string cursor;
  std::vector<std::string> port_sources;
};

// Enters a finished build in the incidents: which symptoms it shows again, which it ends, and which are new.
class IncidentTracker {
 public:
  // Does what takes time: reads logs, asks ninja and git, and ranks the suspects.
  IncidentTracker(const steps::Context& context, const git::Repository& repository,
                  const workspace::Project& project, const Build& build,
                  const std::vector<steps::StepReport>& reports, const Origin& origin);

  // Call it in the transaction that finishes the build.
  void write();

 private:
  // An incident with the symptoms that were open before this build.
  struct Tracked {
    Incident incident;
    std::vector<Symptom> symptoms;
    bool is_seen = false;
    bool stands_at_tip = false;
  };

  void follow(Tracked& tracked);
  void renew_signatures(Tracked& tracked) const;
  void judge(const Incident& incident, const std::string& step, std::span<Symptom> unseen) const;
  void refresh_causes(Tracked& tracked) const;
  std::vector<Symptom> new_symptoms() const;
  void open(std::vector<Symptom> symptoms);
  void find_start(Incident& incident) const;
  bool disagrees_with_incremental_folder() const;
  void write(Tracked& tracked) const;
  const steps::StepReport* report_of(const std::string& step) const;

  const steps::Context& context_;
  const git::Repository& repository_;
  const workspace::Project& project_;
  const Build& build_;
  const std::vector<steps::StepReport>& reports_;
  Origin origin_;
  Quarantine quarantine_;
  ShownCauses shown_;
  std::vector<Tracked> known_;
  std::vector<Tracked> opened_;
};

// The tests whose results the tracker will need from this step.
std::vector<FailedTest> tests_to_watch(const steps::Context& context, const std::string& step);

}  // namespace tw::investigation
