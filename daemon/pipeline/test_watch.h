#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "os/process.h"
#include "pipeline/line_buffer.h"
#include "pipeline/running_step.h"

namespace tw::pipeline {

// Learns the fate of single tests: from lit's JSON results, and from the lines that other runners print.
class TestWatch {
 public:
  // Only the tests in `asked_after` are reported as passed or absent.
  TestWatch(std::filesystem::path results_file, std::set<std::string> asked_after);

  // Tells any lit that the command starts to write its results, and to run `only` those tests, if any.
  void instruct(os::Command& command, const std::vector<std::string>& only) const;
  void feed(std::string_view output);
  void add_to(StepReport& report);

 private:
  void read_lit_results(StepReport& report) const;

  std::filesystem::path results_file_;
  std::set<std::string> asked_after_;
  std::set<std::string> passed_;
  LineBuffer lines_;
};

bool is_lit_test(std::string_view name);

// The value of LIT_FILTER that selects these tests.
std::string lit_filter(const std::vector<std::string>& tests);

}  // namespace tw::pipeline
