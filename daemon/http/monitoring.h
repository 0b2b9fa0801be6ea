#pragma once

#include "http/call.h"

namespace tw::http {

Response health(Call& call);
Response metrics(Call& call);
Response badge(Call& call);

}  // namespace tw::http
