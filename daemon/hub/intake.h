#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "config/config.h"
#include "store/store.h"

namespace tw::hub {

// A hub: it files what the builders send, and looks out for silent ones until it is destroyed.
// The configuration must outlive it.
class Intake {
 public:
  // `on_news` is called from a thread of its own when there are new events.
  Intake(const config::Config& config, std::function<void()> on_news);

  // The answers to a builder whose token has been checked. For any thread; they throw InputError.
  std::string upload(const config::RemoteBuilder& builder, std::string_view body);
  std::string inventory(const config::RemoteBuilder& builder, std::string_view body);

 private:
  void look_out(const std::stop_token& stop);

  const config::Config& config_;
  std::function<void()> on_news_;
  // One request at a time: SQLite has one writer anyway, and only one body is ever unpacked in memory.
  std::mutex mutex_;
  store::Store store_;
  std::jthread lookout_;
};

}  // namespace tw::hub
