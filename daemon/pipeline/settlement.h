#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/incident.h"
#include "pipeline/project.h"
#include "pipeline/site.h"

// A build's result depends on the verdicts about its causes, which may come after it has ended.
namespace tw::pipeline {

// `incident` is the cause's, if it has one.
bool is_machine_fault(const Cause& cause, const Incident* incident);

bool is_quarantined(const Site& site, const Cause& cause);

// Works out and stores the results of the build and its failed steps, and whether it is flaky.
void settle(const Site& site, Build& build);

// Settles the builds that have shown the incident, and moves the cursor and the passes to match.
void settle_builds_of(const Site& site, const git::Repository& repository, const Incident& incident);

void record_pass(const Site& site, const Project& project, const std::string& step,
                 const std::string& revision, std::vector<std::string> port_sources);

// The newest build that speaks of the branch, with its steps and digest.
std::optional<Build> last_branch_build(const Site& site);

}  // namespace tw::pipeline
