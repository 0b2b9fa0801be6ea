#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/symptom.h"
#include "steps/context.h"
#include "workspace/project.h"

// A build's result depends on the verdicts about its causes, which may come after it has ended.
namespace tw::investigation {

// `incident` is the cause's, if it has one.
bool is_machine_fault(const Cause& cause, const Incident* incident);

// Works out and stores the results of the build and its failed steps, and whether it is flaky.
void update_result(const steps::Context& context, Build& build);

// Does so for the builds that have shown the incident, and moves the cursor and the passes to match.
void update_results_of(const steps::Context& context, const workspace::Project& project,
                       const Incident& incident);

void record_pass(const steps::Context& context, const workspace::Project& project, const std::string& step,
                 const std::string& revision, std::vector<std::string> port_sources);

// The first and the last build that showed it, or an empty one where that is no longer stored.
Build first_build_of(const steps::Context& context, const Incident& incident);
Build last_build_of(const steps::Context& context, const Incident& incident);

// The revision of the last build that showed it.
std::string last_seen_at(const steps::Context& context, const Incident& incident);

// The newest build that speaks of the branch, with its steps and digest.
std::optional<Build> last_branch_build(const steps::Context& context);

}  // namespace tw::investigation
