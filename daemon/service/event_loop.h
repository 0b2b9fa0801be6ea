#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "base/time.h"

namespace tw::service {

// Timers, signals and the doorbell on one thread, and two more threads for what blocks. It hides Boost.Asio,
// whose headers are slow to compile. But for post(), call it only from its own callbacks or before run().
class EventLoop {
 public:
  using Task = std::function<void()>;
  enum class Lane { Poll, Work };

  EventLoop();
  ~EventLoop();

  void on_signal(int number, Task task);
  void on_doorbell(const std::filesystem::path& path, Task task);
  // Each lane has one timer; setting it replaces what it was set to.
  void set_timer(Lane lane, Duration wait, Task task);
  // There can be one such task.
  void repeat(Duration interval, Task task);
  // Runs `work`, which must not throw, on the lane's thread, and then `done` on the loop's.
  void offload(Lane lane, Task work, Task done);
  void post(Task task);

  void run();
  void stop();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tw::service
