#pragma once

#include "http/call.h"

namespace tw::http {

// A file or a folder at a commit.
Response source_page(Call& call);

}  // namespace tw::http
