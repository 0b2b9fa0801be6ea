#pragma once

#include <string>

#include "http/call.h"

// The files that are compiled into the binary.
namespace tw::http {

// Changes when any file of web/ does, so that browsers may keep /static/VERSION/FILE for ever.
const std::string& assets_version();

Response static_file(Call& call);
Response schema_file(Call& call);
Response favicon(Call& call);
Response robots(Call& call);

}  // namespace tw::http
