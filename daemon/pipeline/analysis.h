#pragma once

#include <string>
#include <vector>

#include "pipeline/project.h"
#include "pipeline/site.h"
#include "select/selection.h"

namespace tw::pipeline {

// One decision for each configured test.
std::vector<select::Decision> select_tests(const Site& site, const git::Repository& repository,
                                           const Project& project, const std::string& revision);

// The ninja targets that stand for what the test needs; none means the default ones.
std::vector<std::string> targets_of(const config::Config& config, const config::Test& test);

// Removes what a test's target leaves behind when it passes, so that ninja runs it again.
void forget_result(const Project& project, const config::Test& test, const std::stop_token& stop);

}  // namespace tw::pipeline
