#pragma once

#include <functional>
#include <memory>
#include <string>

#include "http/message.h"

namespace tw::http {

// Speaks HTTP on a port, with a thread for each connection. It hides cpp-httplib, whose header is slow to
// compile.
class Listener {
 public:
  // Called from many threads at once. It must not throw.
  using Handler = std::function<Response(const Request&)>;

  // Throws Error when it can't bind. Port 0 takes any free one.
  Listener(const std::string& host, int port, Handler handler);
  // Cuts every connection and waits for the handlers that are running.
  ~Listener();

  int port() const;

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace tw::http
