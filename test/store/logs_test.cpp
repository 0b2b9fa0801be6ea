#include "store/logs.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/files.h"
#include "store/builders.h"
#include "store/builds.h"
#include "store/steps.h"

namespace tw::store {
namespace {

std::string read_from(Store& store, std::int64_t step, std::int64_t offset) {
  std::string all;
  for (std::string piece; !(piece = read_step_log(store, step, offset + std::ssize(all))).empty();)
    all += piece;
  return all;
}

TEST(Logs, WhatWasFlushedIsReadBackFromAnyOffset) {
  const TemporaryFolder folder;
  Store store(folder.path() / "test.db");
  add_builder(store, "linux");
  Build build{.builder = "linux"};
  const StepOwner owner{.build = add_build(store, build)};
  EXPECT_TRUE(rc::check([&] {
    Step step{.name = "build"};
    add_step(store, owner, step);
    LogWriter writer(store, step.id);
    std::string written;
    for (int count = *rc::gen::inRange(1, 6); count > 0; --count) {
      const auto size = *rc::gen::element<std::size_t>(0, 1, 5000, 300'000, 2 << 20);
      const std::string piece =
          std::string(size, static_cast<char>('a' + count)) + *rc::gen::arbitrary<std::string>();
      writer.append(piece);
      written += piece;
      if (count > 1 && *rc::gen::arbitrary<bool>()) continue;
      count > 1 ? writer.flush() : writer.finish();
      const auto offset = *rc::gen::inRange<std::int64_t>(0, std::ssize(written) + 1);
      const bool same = read_from(store, step.id, offset) == written.substr(offset);
      RC_ASSERT(same);
    }
  }));
}

}  // namespace
}  // namespace tw::store
