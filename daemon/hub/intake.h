#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "config/config.h"
#include "store/store.h"

namespace tw::hub {

// A hub: it files what the builders send, and looks out for silent ones. For any thread.
// The configuration must outlive it.
class Intake {
 public:
  explicit Intake(const config::Config& config);

  // The answers to a builder whose token has been checked. They throw InputError.
  std::string upload(const config::RemoteBuilder& builder, std::string_view body);
  std::string inventory(const config::RemoteBuilder& builder, std::string_view body);

  // Call it at this interval. Returns whether there are new events.
  static constexpr Duration kLookInterval{500};
  bool look_out();

 private:
  const config::Config& config_;
  // One request at a time: SQLite has one writer anyway, and only one body is ever unpacked in memory.
  std::mutex mutex_;
  store::Store store_;
  Time listening_since_ = now();
  Time last_look_ = now();
  std::int64_t last_event_ = 0;
};

}  // namespace tw::hub
