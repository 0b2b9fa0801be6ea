#pragma once

#include "net/http_client.h"
#include "notify/channel.h"

// What the channels that speak HTTP have in common.
namespace tw::notify {

// A POST of `body` to the channel's address, with its time-out and certificates.
net::HttpRequest json_request(const config::Channel& channel, const Json& body);

// The channel's address, less its query and any slash at its end, and then `path`.
std::string url_below(const config::Channel& channel, const std::string& path);
void add_query(net::HttpRequest& request, const std::string& query);

// Reads the answer as HTTP has it: 401, 408, 425, 429 and 5xx are worth another try.
Outcome outcome_of(const net::HttpResponse& response);

// The wait that a JSON answer asks for in this member, which counts in `unit`.
std::optional<Duration> wait_in_body(const net::HttpResponse& response, const char* key, Duration unit);

Outcome probe_http(const config::Channel& channel);

}  // namespace tw::notify
