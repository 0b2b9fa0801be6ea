#include "notify/http_channel.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace tw::notify {
namespace {

constexpr std::string_view kNetworkRemedy = "check the channel's address and the network";

net::HttpRequest bare_request(const config::Channel& channel) {
  return {.url = channel.url.substr(0, channel.url.find('#')),
          .timeout = channel.timeout,
          .max_body = 256 << 10,
          .ca_file = channel.ca_file};
}

Json object_in(const net::HttpResponse& response) {
  try {
    Json body = parse_json(response.body, "the answer");
    return body.is_object() ? body : Json::object();
  } catch (const InputError&) {
    return Json::object();
  }
}

// The service's own words for what is wrong; a page of HTML is not that.
std::string complaint_in(const net::HttpResponse& response) {
  Json body = object_in(response);
  if (body["error"].is_object()) body = Json(body["error"]);
  for (const char* key : {"message", "error"}) {
    if (body[key].is_string()) return body[key].get<std::string>();
  }
  return trim(response.body).starts_with('<') ? "" : std::string(trim(response.body));
}

std::string remedy_for(int status) {
  if (status < 400) return "set the channel's address to where it redirects";
  if (status == 401 || status == 403) return "check the channel's token and what it is allowed to do";
  if (status == 404 || status == 410) return "check that the channel's address is right and still exists";
  if (status == 429) return "wait, or lower max_per_hour";
  return status < 500 ? "check that the channel's kind fits its address" : "wait for the service to recover";
}

}  // namespace

net::HttpRequest json_request(const config::Channel& channel, const Json& body) {
  net::HttpRequest request = bare_request(channel);
  request.method = "POST";
  request.headers = {{"Content-Type", "application/json; charset=utf-8"}};
  request.body = dump_json(body);
  return request;
}

std::string url_below(const config::Channel& channel, const std::string& path) {
  std::string root = channel.url.substr(0, channel.url.find_first_of("?#"));
  while (root.ends_with('/')) root.pop_back();
  return root + path;
}

void add_query(net::HttpRequest& request, const std::string& query) {
  request.url += (contains(request.url, "?") ? "&" : "?") + query;
}

Outcome outcome_of(const net::HttpResponse& response) {
  const int status = response.status;
  if (response.ok()) return {};
  if (status == 0) return {Outcome::Kind::Down, response.error, std::string(kNetworkRemedy)};
  // An expired token is an outage like any other: the message should outlast it.
  const bool may_pass = status == 401 || status == 408 || status == 425 || status == 429 || status >= 500;
  const std::string complaint = complaint_in(response);
  return {.kind = may_pass ? Outcome::Kind::Down : Outcome::Kind::Refused,
          .detail = fmt::format("HTTP {}{}{}", status, complaint.empty() ? "" : ": ", complaint),
          .remedy = remedy_for(status),
          .retry_after = response.retry_after()};
}

std::optional<Duration> wait_in_body(const net::HttpResponse& response, const char* key, Duration unit) {
  const Json wait = object_in(response).value(key, Json());
  if (!wait.is_number()) return std::nullopt;
  return std::chrono::ceil<Duration>(std::clamp(wait.get<double>(), 0.0, 1e9) * unit);
}

Outcome probe_http(const config::Channel& channel) {
  const std::optional<std::string> fault = net::connection_fault(bare_request(channel));
  return fault ? Outcome{Outcome::Kind::Down, *fault, std::string(kNetworkRemedy)} : Outcome();
}

}  // namespace tw::notify
