#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/time.h"
#include "net/transfer.h"

namespace tw::net {

// A connection that carries lines of text. Every call throws Error when the connection fails, when
// `timeout` has passed since it was opened, or on `stop`.
class LineConnection {
 public:
  // `address` is "host:port".
  LineConnection(const std::string& address, bool tls, Duration timeout, const std::filesystem::path& ca_file,
                 const std::stop_token& stop);

  // Adds CRLF. A line that holds a line break is refused.
  void write(std::string_view line);
  std::string read();

 private:
  void check(int code);

  Transfer transfer_;
  std::string unread_;
};

}  // namespace tw::net
