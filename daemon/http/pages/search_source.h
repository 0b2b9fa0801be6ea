#pragma once

#include <string>

#include "git/repository.h"
#include "http/call.h"

namespace tw::http {

// The bot's clone. Refuses with 404, and the reason, where this server shows no source.
git::Repository open_clone(const Call& call);

// The commit with this hash, or start of one. Refuses with 404 if the clone lacks it.
std::string commit_in(const git::Repository& clone, const std::string& hash);

Response source_search_page(Call& call);

namespace api {
Response search_source(Call& call);
}

}  // namespace tw::http
