#include "os/supervisor.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <csignal>
#include <cstring>
#include <string_view>

namespace tw::os {
namespace {

constexpr int kLeash = 3;
constexpr int kReport = 4;
constexpr int kFirstUnused = 5;
constexpr std::chrono::seconds kGrace(2);

int leading_number(std::string_view text) {
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// /proc/PID/stat reads "PID (name) S PARENT ...", and the name may hold anything.
int parent_of(int proc, const char* pid) {
  const int folder = openat(proc, pid, O_RDONLY | O_DIRECTORY);
  const int file = openat(folder, "stat", O_RDONLY);
  std::array<char, 256> buffer{};
  const ssize_t size = read(file, buffer.data(), buffer.size());
  close(file);
  close(folder);
  const std::string_view stat(buffer.data(), size > 0 ? size : 0);
  const std::size_t name_end = stat.rfind(')');
  return name_end < stat.size() && name_end + 4 < stat.size() ? leading_number(stat.substr(name_end + 4)) : 0;
}

void kill_children() {
  const int proc = open("/proc", O_RDONLY | O_DIRECTORY);
  alignas(dirent64) std::array<char, 8192> buffer{};
  for (ssize_t size = 0; (size = getdents64(proc, buffer.data(), buffer.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + at);
      at += entry->d_reclen;
      const int pid = leading_number(entry->d_name);
      if (pid <= 0 || parent_of(proc, entry->d_name) != getpid()) continue;
      kill(-pid, SIGKILL);
      kill(pid, SIGKILL);
    }
  }
  close(proc);
}

// Leaves the plan's descriptors at 0 to 4, and nothing else of the bot's open.
void keep_only(const SupervisorPlan& plan) {
  std::array kept = {plan.input, plan.output, plan.error_output, plan.leash, plan.report};
  for (int& descriptor : kept) descriptor = fcntl(descriptor, F_DUPFD, kFirstUnused);
  for (int target = 0; target < kFirstUnused; ++target) dup2(kept[target], target);
  closefrom(kFirstUnused);
  fcntl(kLeash, F_SETFD, FD_CLOEXEC);
  fcntl(kReport, F_SETFD, FD_CLOEXEC);
}

[[noreturn]] void report_and_exit(const SupervisorReport& report) {
  _exit(write(kReport, &report, sizeof report) < 0 ? 1 : 0);
}

[[noreturn]] void become_command(const SupervisorPlan& plan) {
  setpgid(0, 0);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (chdir(plan.directory) == 0) execve(plan.program, plan.arguments, plan.environment);
  report_and_exit({.start_error = errno});
}

class Family {
 public:
  Family(pid_t command, int signals) : command_(command), signals_(signals) {}

  // Returns when the command has ended or the bot has let go.
  void wait_for_command() {
    std::array<pollfd, 2> watched = {{{signals_, POLLIN, 0}, {kLeash, POLLIN, 0}}};
    while (reap() && !command_ended_ && watched[1].revents == 0) poll(watched.data(), watched.size(), -1);
  }

  // SIGTERM first, so that ninja removes half-written outputs and git its locks.
  void ask_command_to_end() {
    if (command_ended_) return;
    kill(-command_, SIGTERM);
    const auto deadline = std::chrono::steady_clock::now() + kGrace;
    while (reap() && !command_ended_ && std::chrono::steady_clock::now() < deadline) pause_briefly();
  }

  // Each death hands its children to this process, so this ends at the last descendant.
  void kill_all() {
    while (reap()) {
      kill_children();
      pause_briefly();
    }
  }

  int wait_status() const { return wait_status_; }

 private:
  void pause_briefly() const {
    pollfd watched = {signals_, POLLIN, 0};
    poll(&watched, 1, 50);
  }

  // Returns whether any child is left.
  bool reap() {
    signalfd_siginfo signal{};
    while (read(signals_, &signal, sizeof signal) > 0) {
    }
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
      if (pid != command_) continue;
      command_ended_ = true;
      wait_status_ = status;
    }
    return pid == 0;
  }

  pid_t command_;
  int signals_;
  bool command_ended_ = false;
  int wait_status_ = 0;
};

}  // namespace

void supervise(const SupervisorPlan& plan) {
  keep_only(plan);
  setsid();
  prctl(PR_SET_NAME, "tw-supervisor");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // All signals are blocked since before the fork and stay so: only the leash ends a supervisor.
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t child_ended;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  const int signals = signalfd(-1, &child_ended, SFD_NONBLOCK | SFD_CLOEXEC);

  const pid_t command = signals < 0 ? -1 : fork();
  if (command < 0) report_and_exit({.start_error = errno});
  if (command == 0) become_command(plan);
  setpgid(command, command);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(stream);

  Family family(command, signals);
  family.wait_for_command();
  family.ask_command_to_end();
  family.kill_all();
  report_and_exit({.wait_status = family.wait_status()});
}

}  // namespace tw::os
