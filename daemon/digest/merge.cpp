#include "digest/merge.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <set>

namespace tw::digest {
namespace {

void append_new(std::vector<std::string>& names, std::vector<std::string>& more) {
  const std::set<std::string> known(names.begin(), names.end());
  for (std::string& name : more) {
    if (!known.contains(name)) names.push_back(std::move(name));
  }
}

}  // namespace

Digest merge(std::vector<Digest> steps) {
  Digest whole;
  for (Digest& step : steps) {
    whole.failed = whole.failed || step.failed;
    append_new(whole.failed_edges, step.failed_edges);
    append_new(whole.failed_tests, step.failed_tests);
    std::ranges::move(step.causes, std::back_inserter(whole.causes));
  }
  sort_by_importance(whole.causes);
  return whole;
}

void sort_by_importance(std::vector<Cause>& causes) {
  using enum CauseKind;
  static constexpr std::array kOrder{Machine, Configure, Generator, Compile, Link,
                                     Crash,   Test,      Timeout,   Other};
  std::ranges::stable_sort(causes, {}, [](const Cause& cause) {
    return std::pair(std::ranges::find(kOrder, cause.kind) - kOrder.begin(), -cause.count);
  });
}

}  // namespace tw::digest
