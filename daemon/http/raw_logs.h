#pragma once

#include <span>

#include "http/call.h"

// Logs as plain text, streamed from the "offset" parameter on.
namespace tw::http {

Response build_log(Call& call);
Response build_step_log(Call& call);
Response probe_log(Call& call);
Response probe_step_log(Call& call);

// What {probe} and {step} name. Both refuse with 404.
Probe find_probe(Call& call);
const Step& find_step(const Call& call, std::span<const Step> steps);

}  // namespace tw::http
