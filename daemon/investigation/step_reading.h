#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "bisect/sighting.h"
#include "model/symptom.h"
#include "steps/step_runner.h"
#include "workspace/project.h"

// Reads a finished step, of a build or a probe alike, for what it says about known symptoms.
namespace tw::investigation {

// A probe builds no more than these of a cause's edges.
inline constexpr std::size_t kMostEdgesOfCause = 50;

void read_whole_log(store::Store& store, const Step& step,
                    const std::function<void(std::string_view)>& receiver);

// Finds an incident's causes by step and signature.
class CauseIndex {
 public:
  explicit CauseIndex(std::span<const Cause> causes);
  const Cause& of(const Symptom& symptom) const;

 private:
  std::map<std::pair<std::string, std::string>, const Cause*> causes_;
};

// The symptoms that a cause stands for, with no incident or builds yet.
std::vector<Symptom> symptoms_in(const Cause& cause);

// By the key of each symptom that a build shows. It points into that build.
using ShownCauses = std::map<std::string, const Cause*>;
ShownCauses causes_by_symptom(const Build& build);

std::set<std::string> steps_in(const Incident& incident);

// Asks after the tests among these symptoms of one step, as the builds that showed them have named them.
steps::TestOrder order_for(const steps::Context& context, std::span<const Symptom> symptoms);
// The same where this one build has shown them all.
steps::TestOrder order_for(const Build& build, std::span<const Symptom> symptoms);

// The signatures of the causes that this step has shown in the build.
std::set<std::string> companions_in(const Build& build, const std::string& step);

// One answer for each symptom, all of which are of the report's step.
std::vector<bisect::Answer> read_answers(const steps::Context& context, const steps::StepReport& report,
                                         std::span<const Symptom> symptoms, const CauseIndex& causes,
                                         const std::set<std::string>& companions);

// A digest quotes only the first of the tests that fail with one signature. This makes each of the incident's
// causes quote one of its own tests as they have failed in this step, so that nobody is shown another's
// error. With `any_error`, also where they have failed in another way.
void quote_own_tests(const steps::Context& context, const workspace::Project& project,
                     const steps::StepReport& report, Incident& incident, bool any_error);

}  // namespace tw::investigation
