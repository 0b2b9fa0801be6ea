#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "config/config.h"
#include "http/hub_intake.h"

namespace tw::http {

// The pages and the API over the stored results, served on threads of its own until it is destroyed.
class Server {
 public:
  // Binds at once, and throws Error when it can't. `health_problem` is called from any of those threads;
  // while it gives a text, /healthz fails with it.
  explicit Server(const config::Config& config,
                  std::function<std::optional<std::string>()> health_problem = {}, HubIntake hub = {});
  ~Server();

  int port() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tw::http
