#include <gmock/gmock.h>

#include <cassert>
#include <csignal>
#include <cstdio>

TEST(Good, PrintsAnError) { std::puts("error: cannot save: No space left on device"); }

struct Width : testing::TestWithParam<int> {};
TEST_P(Width, IsEven) { EXPECT_EQ(GetParam() % 2, 0); }
INSTANTIATE_TEST_SUITE_P(Widths, Width, testing::Values(1, 3, 4));

TEST(Throws, Out) { throw std::runtime_error("the thread broke"); }

TEST(Mock, IsCalled) {
  testing::MockFunction<void()> wind;
  EXPECT_CALL(wind, Call());
}

TEST(Dies, InAssertion) { assert(false && "the bobbin is empty"); }
TEST(Dies, BySignal) { std::raise(SIGSEGV); }
