#include "service/event_loop.h"

#include <array>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <map>

#include "os/lock.h"

namespace tw::service {

namespace asio = boost::asio;
using boost::system::error_code;

struct EventLoop::Parts {
  struct LaneParts {
    explicit LaneParts(asio::io_context& context) : timer(context) {}
    asio::steady_timer timer;
    asio::thread_pool thread{1};
  };

  LaneParts& of(Lane lane) { return lane == Lane::Poll ? poll : work; }

  void await_signal() {
    signals.async_wait([this](const error_code& error, int number) {
      if (error) return;
      await_signal();
      signal_tasks.at(number)();
    });
  }

  void await_doorbell() {
    doorbell.async_read_some(asio::buffer(rings), [this](const error_code& error, std::size_t) {
      if (error) return;
      await_doorbell();
      doorbell_task();
    });
  }

  asio::io_context context{1};
  asio::signal_set signals{context};
  std::map<int, Task> signal_tasks;
  asio::posix::stream_descriptor doorbell{context};
  std::array<char, 256> rings{};
  Task doorbell_task;
  asio::steady_timer repeater{context};
  LaneParts poll{context};
  LaneParts work{context};
};

EventLoop::EventLoop() : parts_(std::make_unique<Parts>()) { parts_->await_signal(); }

EventLoop::~EventLoop() = default;

void EventLoop::on_signal(int number, Task task) {
  parts_->signal_tasks[number] = std::move(task);
  parts_->signals.add(number);
}

void EventLoop::on_doorbell(const std::filesystem::path& path, Task task) {
  parts_->doorbell.assign(os::install_doorbell(path).release());
  parts_->doorbell_task = std::move(task);
  parts_->await_doorbell();
}

void EventLoop::set_timer(Lane lane, Duration wait, Task task) {
  asio::steady_timer& timer = parts_->of(lane).timer;
  timer.expires_after(wait);
  timer.async_wait([task = std::move(task)](const error_code& error) {
    if (!error) task();
  });
}

void EventLoop::repeat(Duration interval, Task task) {
  parts_->repeater.expires_after(interval);
  parts_->repeater.async_wait([this, interval, task = std::move(task)](const error_code& error) {
    if (error) return;
    task();
    repeat(interval, task);
  });
}

void EventLoop::offload(Lane lane, Task work, Task done) {
  asio::post(parts_->of(lane).thread, [this, work = std::move(work), done = std::move(done)] {
    work();
    post(done);
  });
}

void EventLoop::post(Task task) { asio::post(parts_->context, std::move(task)); }

void EventLoop::run() {
  const auto keep_running = asio::make_work_guard(parts_->context);
  parts_->context.run();
}

void EventLoop::stop() { parts_->context.stop(); }

}  // namespace tw::service
