#include "cli/config_option.h"
#include "http/server.h"
#include "os/stop_signals.h"

namespace tw::cli {
namespace {

class ServeCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    config_.declare(arguments);
    arguments.footer(
        "It listens on web.listen, until SIGTERM or SIGINT. `run` serves the same pages itself.");
  }

  int run() override {
    os::hold_stop_signals();
    const http::Server server(config_.load(config::Secrets::Load));
    os::wait_for_stop_signal();
    return kSuccess;
  }

 private:
  ConfigOption config_;
};

const Registration<ServeCommand> registration("serve", "Serve the pages and the API, and build nothing.");

}  // namespace
}  // namespace tw::cli
