#include "http/raw_logs.h"

#include <algorithm>

#include "store/incidents.h"
#include "store/logs.h"
#include "store/retention.h"

namespace tw::http {
namespace {

Response stream(Call& call, std::vector<Step> steps, bool running) {
  const std::int64_t size = store::log_size(steps);
  const std::int64_t start = std::min(call.request.number("offset").value_or(0), size);
  return {.headers = {{"X-Log-Size", std::to_string(size)}, {"X-Log-Complete", running ? "false" : "true"}},
          .streamed_size = size - start,
          // A slow reader holds a database connection only while each piece is read.
          .piece = [&stores = call.site.stores, parts = std::move(steps), start](std::int64_t offset) {
            return store::read_log(*stores.borrow(), parts, start + offset);
          }};
}

Response stream_step(Call& call, std::span<const Step> steps) {
  const Step& step = find_step(call, steps);
  if (store::log_removed_at(call.store(), step.id)) {
    throw Refusal(410, "this step's output has been removed",
                  "its result and digest are on the build's page");
  }
  return stream(call, {{.id = step.id, .log_size = step.log_size}}, step.result == Result::Running);
}

}  // namespace

Probe find_probe(Call& call) {
  std::vector<Probe> probes = store::list_probes(call.store(), call.incident().id);
  const std::int64_t position = call.number_part("probe");
  if (position < 1 || position > std::ssize(probes))
    throw Refusal(404, "there is no probe " + call.part("probe"));
  return std::move(probes[position - 1]);
}

const Step& find_step(const Call& call, std::span<const Step> steps) {
  const std::int64_t position = call.number_part("step");
  if (position < 1 || position > std::ssize(steps))
    throw Refusal(404, "there is no step " + call.part("step"));
  return steps[position - 1];
}

Response build_log(Call& call) {
  Build build = call.build();
  return stream(call, std::move(build.steps), build.result == Result::Running);
}

Response build_step_log(Call& call) { return stream_step(call, call.build().steps); }

Response probe_log(Call& call) {
  Probe probe = find_probe(call);
  return stream(call, std::move(probe.steps), probe.outcome == ProbeOutcome::Running);
}

Response probe_step_log(Call& call) { return stream_step(call, find_probe(call).steps); }

}  // namespace tw::http
