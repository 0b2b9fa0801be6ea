#include "pipeline/test_watch.h"

#include <re2/re2.h>

#include <fstream>
#include <map>

#include "base/json.h"
#include "base/text.h"
#include "os/environment.h"

namespace tw::pipeline {
namespace {

constexpr std::string_view kAfterSuite = " :: ";
constexpr std::size_t kMostFailedTests = 100'000;

std::string suite_of(std::string_view test) { return std::string(test.substr(0, test.find(kAfterSuite))); }

// For Python's re, where RE2::QuoteMeta's way with spaces would do but is hard to read.
std::string escaped(std::string_view text) {
  std::string pattern(text);
  RE2::GlobalReplace(&pattern, R"([\\.^$*+?()\[\]{}|])", R"(\\\0)");
  return pattern;
}

// As GoogleTest, ctest, pytest and lit print it.
std::string passed_test_in(std::string_view line) {
  static const RE2 kPassed(
      R"(^(?:\[       OK \] (\S+)|.*Test +#\d+: (.+?) \.* +Passed|(\S+) PASSED|PASS: (.+) \(\d+ of))");
  std::array<std::string, 4> names;
  RE2::PartialMatch(line, kPassed, names.data(), &names[1], &names[2], &names[3]);
  return join(names, "");
}

}  // namespace

bool is_lit_test(std::string_view name) { return contains(name, kAfterSuite); }

std::string lit_filter(const std::vector<std::string>& tests) {
  std::set<std::string> alternatives;
  for (const std::string& test : tests) {
    alternatives.insert(escaped(test));
    // Before it has run them, lit knows a GoogleTest binary's tests only as shards: "BINARY/3/48".
    for (std::size_t slash = test.find('/'); slash != std::string::npos; slash = test.find('/', slash + 1)) {
      if (test.find('/', slash + 1) != std::string::npos)
        alternatives.insert(escaped(test.substr(0, slash)) + R"(/\d+/\d+)");
    }
  }
  return "^(" + join(std::vector(alternatives.begin(), alternatives.end()), "|") + ")$";
}

TestWatch::TestWatch(std::filesystem::path results_file, std::set<std::string> asked_after)
    : results_file_(std::move(results_file)),
      asked_after_(std::move(asked_after)),
      lines_([this](std::string_view line) {
        if (std::string name = passed_test_in(line); asked_after_.contains(name))
          passed_.insert(std::move(name));
      }) {
  std::filesystem::remove(results_file_);
}

void TestWatch::instruct(os::Command& command, const std::vector<std::string>& only) const {
  std::string& options = command.environment.emplace("LIT_OPTS", os::variable("LIT_OPTS")).first->second;
  options += " -o " + shell_quote(results_file_.string());
  if (only.empty()) return;
  options += " --allow-empty-runs";
  command.environment["LIT_FILTER"] = lit_filter(only);
}

void TestWatch::feed(std::string_view output) {
  if (!asked_after_.empty()) lines_.append(output);
}

void TestWatch::add_to(StepReport& report) {
  report.seen.passed_tests = std::move(passed_);
  read_lit_results(report);
  std::filesystem::remove(results_file_);
  std::set<std::string> listed;
  for (const FailedTest& test : report.step.tests.failed) listed.insert(test.name);
  for (const std::string& name : report.seen.digest.failed_tests) {
    if (!listed.contains(name)) report.step.tests.failed.push_back({name, "FAIL"});
  }
}

void TestWatch::read_lit_results(StepReport& report) const {
  static const std::set<std::string> kFailing{"FAIL", "XPASS", "UNRESOLVED", "TIMEOUT"};
  static const std::set<std::string> kPassing{"PASS", "FLAKYPASS", "XFAIL"};
  std::map<std::string, std::int64_t> totals;
  std::set<std::string> suites;
  std::set<std::string> unlisted = asked_after_;
  const auto take_test = [&](int depth, Json::parse_event_t event, Json& test) {
    if (depth != 2 || event != Json::parse_event_t::object_end) return true;
    if (!test["name"].is_string() || !test["code"].is_string()) return false;
    const std::string name = test["name"];
    const std::string code = test["code"];
    ++totals[code];
    suites.insert(suite_of(name));
    if (code != "UNSUPPORTED") unlisted.erase(name);
    if (kPassing.contains(code) && asked_after_.contains(name)) report.seen.passed_tests.insert(name);
    if (kFailing.contains(code) && report.step.tests.failed.size() < kMostFailedTests) {
      report.step.tests.failed.push_back({name, code});
    }
    return false;  // Each test is dropped once read: together their output can be hundreds of megabytes.
  };
  if (Json::parse(std::ifstream(results_file_), take_test, false).is_discarded()) return;
  report.step.tests.totals.assign(totals.begin(), totals.end());
  for (const std::string& name : unlisted) {
    if (suites.contains(suite_of(name))) report.seen.absent_tests.insert(name);
  }
}

}  // namespace tw::pipeline
