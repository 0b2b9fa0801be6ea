#include "investigation/step_reading.h"

#include <algorithm>

#include "base/line_buffer.h"
#include "base/text.h"
#include "model/source_files.h"
#include "store/builds.h"
#include "store/logs.h"

namespace tw::investigation {
namespace {

constexpr std::size_t kMostErrorsSought = 100;

// The diagnostic's own words, which stay the same when its line moves.
std::string_view message_of(const Cause& cause) {
  constexpr std::size_t kEnough = 100;
  constexpr std::string_view kError = "error: ";
  std::string_view text = cause.headline;
  if (const std::size_t error = text.find(kError); error != std::string_view::npos) {
    text.remove_prefix(error + kError.size());
  } else if (const std::size_t colon = text.rfind(": "); colon != std::string_view::npos) {
    text.remove_prefix(colon + 2);
  }
  return text.substr(0, std::min(kEnough, text.find("...")));
}

bisect::LaterErrors find_later_errors(store::Store& store, const Step& step,
                                      const std::vector<const Cause*>& sought) {
  if (sought.empty() || sought.size() > kMostErrorsSought) return {};
  bisect::LaterErrors later{.is_complete = true};
  LineBuffer lines([&](std::string_view line) {
    for (const char* sign :
         {"fatal error", "too many errors", "compilation terminated", "more undefined references"})
      later.is_complete = later.is_complete && !contains(line, sign);
    for (const Cause* cause : sought) {
      const bool is_in_place = cause->kind != CauseKind::Compile || contains(line, file_name(cause->file));
      if (is_in_place && contains(line, message_of(*cause))) later.signatures.insert(cause->signature);
    }
  });
  read_whole_log(store, step, [&](std::string_view bytes) { lines.append(bytes); });
  lines.append("\n");
  return later;
}

}  // namespace

void read_whole_log(store::Store& store, const Step& step,
                    const std::function<void(std::string_view)>& receiver) {
  for (std::int64_t offset = 0;;) {
    const std::string bytes = store::read_step_log(store, step.id, offset);
    if (bytes.empty()) return;
    receiver(bytes);
    offset += std::ssize(bytes);
  }
}

CauseIndex::CauseIndex(std::span<const Cause> causes) {
  for (const Cause& cause : causes)
    causes_.emplace(std::pair(cause.step.value_or(""), cause.signature), &cause);
}

const Cause& CauseIndex::of(const Symptom& symptom) const {
  static const Cause kUnknown;
  const auto found = causes_.find({symptom.step, symptom.signature});
  return found == causes_.end() ? kUnknown : *found->second;
}

std::vector<Symptom> symptoms_in(const Cause& cause) {
  std::vector<Symptom> symptoms(std::max<std::size_t>(1, cause.tests.size()),
                                {.step = cause.step.value_or(""), .signature = cause.signature});
  for (std::size_t index = 0; index < cause.tests.size(); ++index) symptoms[index].test = cause.tests[index];
  return symptoms;
}

ShownCauses causes_by_symptom(const Build& build) {
  ShownCauses causes;
  if (!build.digest) return causes;
  for (const Cause& cause : build.digest->causes) {
    for (const Symptom& symptom : symptoms_in(cause)) causes.emplace(symptom.key(), &cause);
  }
  return causes;
}

std::set<std::string> steps_in(const Incident& incident) {
  std::set<std::string> steps;
  for (const Cause& cause : incident.causes) steps.insert(cause.step.value_or(incident.step));
  return steps;
}

steps::TestOrder order_for(const steps::Context& context, std::span<const Symptom> symptoms) {
  std::map<std::int64_t, std::set<std::string>> by_build;
  for (const Symptom& symptom : symptoms) {
    if (!symptom.test.empty()) by_build[symptom.last_build].insert(symptom.test);
  }
  steps::TestOrder order;
  for (auto& [number, names] : by_build) {
    order.ask_after(std::move(names),
                    store::find_build(context.store, context.settings.name, number).value_or(Build()),
                    symptoms.front().step);
  }
  return order;
}

steps::TestOrder order_for(const Build& build, std::span<const Symptom> symptoms) {
  std::set<std::string> names;
  for (const Symptom& symptom : symptoms) {
    if (!symptom.test.empty()) names.insert(symptom.test);
  }
  steps::TestOrder order;
  if (!names.empty()) order.ask_after(std::move(names), build, symptoms.front().step);
  return order;
}

std::set<std::string> companions_in(const Build& build, const std::string& step) {
  std::set<std::string> signatures;
  if (!build.digest) return signatures;
  for (const Cause& cause : build.digest->causes) {
    if (cause.step == step && cause.kind != CauseKind::Machine) signatures.insert(cause.signature);
  }
  return signatures;
}

std::vector<bisect::Answer> read_answers(const steps::Context& context, const steps::StepReport& report,
                                         std::span<const Symptom> symptoms, const CauseIndex& causes,
                                         const std::set<std::string>& companions) {
  const bisect::Sighting sighting(report.seen, companions);
  std::vector<const Cause*> sought;
  for (const Symptom& symptom : symptoms) {
    if (symptom.test.empty() && sighting.shows_another_error(causes.of(symptom)))
      sought.push_back(&causes.of(symptom));
  }
  const bisect::LaterErrors later = find_later_errors(context.store, report.step, sought);
  std::vector<bisect::Answer> answers;
  answers.reserve(symptoms.size());
  for (const Symptom& symptom : symptoms) {
    answers.push_back(symptom.test.empty() ? sighting.of_error(causes.of(symptom), later)
                                           : sighting.of_test(symptom.test, symptom.signature));
  }
  // A runner's report names every test that has run.
  for (std::size_t index = 0; index < answers.size() && !report.step.tests.runner.empty(); ++index) {
    const std::string& test = symptoms[index].test;
    if (answers[index].outcome == ProbeOutcome::Passes && !test.empty() &&
        !report.seen.passed_tests.contains(test))
      answers[index].remark = ProbeRemark::Absent;
  }
  return answers;
}

void quote_own_tests(const steps::Context& context, const workspace::Project& project,
                     const steps::StepReport& report, Incident& incident, bool any_error) {
  std::map<std::string, Cause*> owners;
  for (Cause& cause : incident.causes) {
    if (cause.step != report.step.name) continue;
    for (const std::string& test : cause.tests) owners.emplace(test, &cause);
  }
  const auto is_own = [&](const std::string& test) { return owners.contains(test); };
  const auto quotes_another = [&](const Cause& cause) {
    return std::ranges::any_of(cause.tests, is_own) && !is_own(cause.tests.front());
  };
  std::vector<Cause> quotable = report.seen.digest.causes;
  if (std::ranges::any_of(report.seen.digest.causes, quotes_another)) {
    digest::Options options = steps::digest_options(context, report.step.name, project.dir());
    for (const auto& [test, cause] : owners) options.only_tests.insert(test);
    digest::Digester digester(std::move(options));
    read_whole_log(context.store, report.step, [&](std::string_view bytes) { digester.feed(bytes); });
    Digest again = digester.finish(report.step.exit_code);
    std::ranges::move(again.causes, std::inserter(quotable, quotable.begin()));
  }
  for (const Cause& seen : quotable) {
    if (seen.tests.empty() || !is_own(seen.tests.front())) continue;
    Cause& own = *owners.at(seen.tests.front());
    if (!bisect::is_same_error(own.signature, seen.signature) && !any_error) continue;
    std::tie(own.headline, own.excerpt, own.file, own.line, own.files) =
        std::tie(seen.headline, seen.excerpt, seen.file, seen.line, seen.files);
    if (!seen.reproduce.empty() && seen.reproduce != report.step.command) own.reproduce = seen.reproduce;
  }
}

}  // namespace tw::investigation
