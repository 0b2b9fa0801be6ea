#pragma once

#include "http/call.h"

// The POST routes.
namespace tw::http::api {

Response act_on_builder(Call& call);
Response act_on_incident(Call& call);

// A push webhook of either service makes the builder poll.
Response github_hook(Call& call);
Response gitlab_hook(Call& call);

}  // namespace tw::http::api
