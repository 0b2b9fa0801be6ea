#pragma once

#include <functional>
#include <stop_token>

#include "config/config.h"
#include "store/store.h"

namespace tw::pipeline {

// What a build or a probe is given to work with.
struct Site {
  const config::Config& config;
  store::Store& store;
  std::stop_token stop;
  std::function<void()> on_step = [] {};  // A sign of life, as each step starts.
};

}  // namespace tw::pipeline
