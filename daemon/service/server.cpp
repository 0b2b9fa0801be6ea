#include <csignal>

#include "os/system.h"
#include "service/daemon.h"
#include "service/event_loop.h"

namespace tw::service {

void run_server(const ConfigLoader& load) {
  os::ignore_broken_pipes();
  EventLoop loop;
  std::optional<Background> background;
  for (const int number : {SIGTERM, SIGINT}) loop.on_signal(number, [&] { loop.stop(); });
  loop.on_signal(SIGHUP, [&] { background->reload(load); });
  background.emplace(Background::Role::Serve, load());
  const os::ServiceManager& manager = background->manager();
  if (manager.pulse()) loop.repeat(*manager.pulse(), [&] { manager.still_alive(); });
  loop.run();
}

}  // namespace tw::service
