#pragma once

#include "http/call.h"

// The routes by which builders report to a hub.
namespace tw::http::api {

Response hub_upload(Call& call);
Response hub_inventory(Call& call);

}  // namespace tw::http::api
