#include "cli/config_option.h"

#include "os/environment.h"

namespace tw::cli {

config::Config ConfigOption::load(config::Secrets secrets) const {
  config::Config config = config::load(path_, secrets);
  for (const std::string& name : config.secret_variables) os::withhold_variable(name);
  return config;
}

}  // namespace tw::cli
