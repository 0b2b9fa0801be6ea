#include "notify/heartbeat.h"

#include "net/http_client.h"

namespace tw::notify {

Outcome call_heartbeat(const std::string& url, const std::stop_token& stop) {
  const net::HttpResponse response =
      net::send({.url = url, .timeout = std::chrono::seconds(10), .max_body = 1024}, stop);
  if (response.ok()) return {};
  return {Outcome::Kind::Down,
          response.status == 0 ? response.error : "HTTP " + std::to_string(response.status),
          "check heartbeat_url and the network"};
}

}  // namespace tw::notify
