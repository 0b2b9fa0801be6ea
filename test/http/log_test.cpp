#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "http/log/finder.h"
#include "http/log/rows.h"
#include "http/log/terminal_text.h"
#include "store/builds.h"
#include "store/log_lines.h"
#include "store/steps.h"

namespace tw::http {
namespace {

using testing::HasSubstr;
using Outcome = LogFinding::Outcome;

class Log : public testing::Test {
 protected:
  // Each piece becomes a chunk of its own, as in a log that is still being written.
  Step write(const std::vector<std::string>& pieces) {
    Build build{.builder = "linux"};
    Step step{.name = "build"};
    store::add_step(store_, {.build = store::add_build(store_, build)}, step);
    store::LogWriter writer(store_, step.id);
    for (const std::string& piece : pieces) {
      writer.append(piece);
      writer.flush();
    }
    step.log_size = writer.size();
    return step;
  }

  TemporaryFolder folder_;
  store::Store store_{folder_.path() / "db"};
};

std::vector<std::string> any_pieces(const std::string& alphabet) {
  const auto piece = rc::gen::scale(0.2, rc::gen::container<std::string>(rc::gen::elementOf(alphabet)));
  return *rc::gen::container<std::vector<std::string>>(5, piece);
}

TEST_F(Log, AWindowIsWholeLinesWithTheirNumbers) {
  EXPECT_TRUE(rc::check([this]() {
    const std::vector<std::string> pieces = any_pieces("ab\r\n");
    const std::string text = join(pieces, "");
    const Step step = write(pieces);
    const std::int64_t offset = *rc::gen::inRange<std::int64_t>(0, step.log_size + 1);
    const LogWindow window = read_window(store_, step, offset, 2, 3);
    RC_ASSERT(window.bytes == text.substr(window.start, window.bytes.size()));
    RC_ASSERT(window.start <= offset && offset <= window.end());
    RC_ASSERT(window.end() == step.log_size || window.bytes.ends_with('\n'));
    RC_ASSERT(std::ranges::count(window.bytes, '\n') <= 5);
    RC_ASSERT(window.first_line == 1 + std::count(text.begin(), text.begin() + window.start, '\n'));
    RC_ASSERT(store::offset_of_line(store_, step.id, window.first_line) == window.start);
  }));
}

TEST_F(Log, FindsWhatAPlainSearchFindsAndGoesRound) {
  EXPECT_TRUE(rc::check([this](bool backwards) {
    const std::vector<std::string> pieces = any_pieces("aAb.");
    const std::string text = to_lower(join(pieces, ""));
    const Step step = write(pieces);
    const std::int64_t from = *rc::gen::inRange<std::int64_t>(0, step.log_size + 1);
    std::size_t expected = !backwards ? text.find("a.b", from)
                           : from > 0 ? text.rfind("a.b", from - 1)
                                      : std::string::npos;
    if (expected == std::string::npos) expected = backwards ? text.rfind("a.b") : text.find("a.b");
    const LogFinding finding = find_in_log(store_, step, {"a.B", from, backwards});
    RC_ASSERT(expected == (finding.outcome == Outcome::Found ? finding.offset : std::string::npos));
  }));
}

TEST_F(Log, PagingThroughHugeLinesLosesNothing) {
  const std::string text = "short\n" + std::string(700'000, 'x') + "\n\n" + std::string(200'000, 'y');
  const Step step = write({text});
  std::string forwards;
  std::string backwards;
  for (int page = 0; page < 10; ++page) {
    forwards += read_window(store_, step, std::ssize(forwards), 0, 500).bytes;
    backwards.insert(0, read_window(store_, step, step.log_size - std::ssize(backwards), 500, 0).bytes);
  }
  EXPECT_TRUE(forwards == text);
  EXPECT_TRUE(backwards == text);
  EXPECT_LE(read_window(store_, step, 300'000, 150, 350).bytes.size(), 150'000U);
}

TEST_F(Log, FindsBackwardsAMatchThatEndsSeveralChunksLater) {
  EXPECT_EQ(find_in_log(store_, write({"abc a", "b", "c"}), {"abc", 5, true}).offset, 4);
}

TEST_F(Log, FindsAcrossColours) {
  const Step step = write({"ok\na.c:1: \x1b[31merror\x1b[0m", ": bad\n"});
  EXPECT_EQ(find_in_log(store_, step, {"error: bad"}).offset, 15);
  EXPECT_EQ(find_in_log(store_, step, {}).offset, 15);
}

TEST(LogRows, TellErrorsFromWordsThatLookAlike) {
  for (const char* line : {"a.c:1:2: error: x", "FAILED: a.o", "\x1b[31mFAILED: \x1b[0ma.o",
                           "FAIL: LLVM :: a.ll", "CMake Error at x:1"})
    EXPECT_TRUE(looks_like_error(line)) << line;
  for (const char* line : {"[1/9] CXX Error.o", "-Werror=x", "llvm::Error::success()", "XFAIL: LLVM :: a.ll"})
    EXPECT_FALSE(looks_like_error(line)) << line;
}

TEST(LogRows, ShowWhatATerminalWouldBeLeftWith) {
  const std::string html = rows_html({.bytes = "10%\r100%\r\nnext", .first_line = 7}, std::nullopt, "");
  EXPECT_THAT(html, HasSubstr(">7</a><span>100%</span>"));
  EXPECT_THAT(html, HasSubstr(">8</a><span>next</span>"));
}

TEST(TerminalText, CarriesColoursOverLinesAndDropsOtherSequences) {
  TerminalText terminal;
  EXPECT_EQ(terminal.html("\x1b[1;31ma"), R"(<b><span class="c1">a</span></b>)");
  EXPECT_EQ(terminal.html("b\x1b[m\x1b[Kc"), R"(<b><span class="c1">b</span></b>c)");
  EXPECT_EQ(terminal.html("\x1b]8;;javascript:x\alink\x1b]8;;\x1b\\"), "link");
  EXPECT_EQ(terminal.html("\x1b[38;2;0;200;0mg"), R"(<span class="c2">g</span>)");
}

RC_GTEST_PROP(TerminalText, WritesNoTagButItsOwn, ()) {
  const std::vector<std::string> pieces = any_pieces("\x1b\x1b[[]31;m<>\"&\xff");
  std::string html = TerminalText("<").html(join(pieces, ""));
  for (const char* tag :
       {"<b>", "</b>", "<mark>", "</mark>", "<span class=\"c1\">", "<span class=\"c3\">", "</span>"})
    html = replace_all(html, tag, "");
  RC_ASSERT(html.find_first_of("<>\"\x1b\xff") == std::string::npos);
}

}  // namespace
}  // namespace tw::http
