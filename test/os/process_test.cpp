#include "os/process.h"

#include <gmock/gmock.h>

#include <csignal>

#include "base/text.h"

namespace tw::os {
namespace {

Captured shell(const std::string& script, const std::string& input = "") {
  return capture({.arguments = {"sh", "-c", script}, .input = input}, {});
}

TEST(Process, TellsHowItEnded) {
  EXPECT_EQ(shell("exit 7").exit_code, 7);
  const Captured killed = shell("kill -SEGV $$");
  EXPECT_EQ(killed.ending, Ending::Signalled);
  EXPECT_EQ(killed.signal, SIGSEGV);
  EXPECT_EQ(capture({.arguments = {"no-such-program"}}, {}).ending, Ending::NotStarted);
  EXPECT_EQ(capture({.arguments = {"true"}, .directory = "/no/such/folder"}, {}).ending, Ending::NotStarted);
}

TEST(Process, PassesMoreThanAPipeHoldsBothWays) {
  const std::string input(3'000'000, 'x');
  const Captured echoed = shell("cat; echo done >&2", input);
  EXPECT_TRUE(echoed.output == input);
  EXPECT_EQ(echoed.error_output, "done\n");
  EXPECT_TRUE(shell("true", input).succeeded());
}

TEST(Process, InheritsNoDescriptorsOrBlockedSignals) {
  EXPECT_EQ(shell("ls /proc/$$/fd").output, "0\n1\n2\n");
  EXPECT_EQ(
      capture({.arguments = {"grep", "-cE", "^Sig(Blk|Ign):.0*[13]?[08]0000000$", "/proc/self/status"}}, {})
          .output,
      "2\n");
}

TEST(Process, StopsWhenAsked) {
  const std::stop_source source;
  const Outcome outcome =
      run({.arguments = {"sh", "-c", "echo begun; sleep 600"}}, {.stop = source.get_token()},
          {.on_output = [&](std::string_view) { source.request_stop(); }});
  EXPECT_EQ(outcome.ending, Ending::Stopped);
}

TEST(Process, AShellReadsQuotedArgumentsBackUnchanged) {
  for (const std::string text : {"", "a b", "it's", "$(false) `x` \\ \" * ~ #", "two\nlines", "-n", "a=b"}) {
    EXPECT_EQ(shell("printf %s " + shell_quote(text)).output, text);
  }
}

}  // namespace
}  // namespace tw::os
