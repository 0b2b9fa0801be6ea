#pragma once

// The process that stands between the bot and each command. ninja puts every job in a process group of
// its own and tests start daemons, so only a subreaper can find all that a command left behind.
namespace tw::os {

struct SupervisorReport {
  int wait_status = 0;
  int start_error = 0;  // errno, when the command could not be started.
};

struct SupervisorPlan {
  const char* program;
  char* const* arguments;
  char* const* environment;
  const char* directory;
  int input;
  int output;
  int error_output;
  int leash;   // When its other end closes, as it does when the bot dies, the command is ended.
  int report;  // Takes one SupervisorReport once every descendant is gone.
};

// Runs in a freshly forked child of a threaded process, so it makes only async-signal-safe calls.
[[noreturn]] void supervise(const SupervisorPlan& plan);

}  // namespace tw::os
