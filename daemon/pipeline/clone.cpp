#include "pipeline/clone.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"

namespace tw::pipeline {
namespace {

namespace fs = std::filesystem;

bool hints_at_damage(std::string_view message) {
  static const RE2 kDamage(
      R"((?i)corrupt|bad object|bad config|not a git repository|unable to read|unable to unpack|is empty|)"
      R"(invalid object|not a tree|necessary objects|broken|unresolved delta|cannot update ref|packfile|inflate|)"
      R"(not found - |loose object|hash mismatch|no git repository|not in a git directory|bad ref|cannot read the tip)");
  return RE2::PartialMatch(message, kDamage) && !contains(message, "does not appear to be a git repository");
}

std::string without_progress(std::string_view said) {
  static const RE2 kProgress(R"([^\r\n]*(?:\r|, done\.\n|remote: Total [^\n]*\n))");
  std::string text(said);
  RE2::GlobalReplace(&text, kProgress, "");
  return std::string(trim(text));
}

std::string run_with_progress(const git::Client& client, const std::vector<std::string>& arguments) {
  const os::Captured result = client.attempt(arguments);
  if (result.succeeded()) return "";
  const std::string said = result.exit_code ? without_progress(result.error_output) : "";
  return fmt::format("git {} failed: {}", arguments.front(),
                     said.empty() ? result.reason : truncate(said, 1500));
}

}  // namespace

Clone::Clone(const config::Config& config, std::stop_token stop)
    : config_(config),
      stop_(stop),
      client_(config.clone_dir(), {config.source.timeout, config.source.silence_timeout, std::move(stop)}) {}

std::string Clone::connect() const {
  fs::create_directories(config_.clone_dir());
  const auto set_up = [&] {
    client_.run({"init", "--quiet", "--template="});
    // GN's copy steps hard-link sources. With ctime trusted, each checkout would rewrite those.
    client_.run({"config", "core.trustctime", "false"});
    client_.run({"config", "index.version", "4"});
    client_.run({"config", "gc.auto", "0"});
    client_.run({"config", "maintenance.auto", "false"});
    client_.run({"config", "remote.origin.url", config_.source.url});
  };
  fs::remove(config_.clone_dir() / ".git/config.lock");
  try {
    set_up();
  } catch (const Error& error) {
    if (!discard_if_damaged(error.what())) throw;
    set_up();
  }
  if (!config_.source.branch.empty()) return config_.source.branch;
  std::string branch = "main";
  RE2::PartialMatch(client_.run({"ls-remote", "--symref", "origin", "HEAD"}), R"(ref: refs/heads/(\S+))",
                    &branch);
  return branch;
}

std::string Clone::fetch(const std::string& branch) const {
  const std::string local = "refs/remotes/origin/" + branch;
  const std::vector<std::string> arguments{"fetch",
                                           "--progress",
                                           "--no-write-fetch-head",
                                           "--no-recurse-submodules",
                                           "origin",
                                           fmt::format("+refs/heads/{}:{}", branch, local)};
  std::string fault = run_with_progress(client_, arguments);
  if (contains(fault, ".lock")) {
    remove_locks(config_.clone_dir() / ".git/refs");
    fault = run_with_progress(client_, arguments);
  }
  if (contains(fault, "couldn't find remote ref")) {
    throw Error(fmt::format("the remote has no branch \"{}\"", branch), "check source.branch");
  }
  if (!fault.empty()) throw Error(fault);
  const std::optional<std::string> tip = open().resolve(local);
  if (!tip) throw Error(fmt::format("cannot read the tip of {} in the clone", branch));
  return *tip;
}

std::string Clone::peek(const std::string& branch) const {
  const std::string listed = client_.run({"ls-remote", "origin", "refs/heads/" + branch});
  return std::string(split(listed, '\t').front());
}

void Clone::check_out(const std::string& sha) const {
  const auto attempt = [&] {
    std::string fault =
        run_with_progress(client_, {"checkout", "--quiet", "--progress", "--force", "--detach", sha});
    if (!fault.empty() || !config_.source.submodules || !fs::exists(config_.clone_dir() / ".gitmodules"))
      return fault;
    client_.run({"submodule", "--quiet", "sync", "--recursive"});
    return run_with_progress(client_,
                             {"submodule", "update", "--init", "--recursive", "--force", "--progress"});
  };
  std::string fault = attempt();
  if (fault.empty()) return;
  if (stop_.stop_requested()) throw Error(fault);

  // Only this thread touches the index and HEAD, so their locks are left from a git that was killed.
  const fs::path git_dir = config_.clone_dir() / ".git";
  for (const char* name : {"index.lock", "HEAD.lock"}) fs::remove(git_dir / name);
  remove_locks(git_dir / "modules");
  if (contains(fault, "index file")) fs::remove(git_dir / "index");
  fault = attempt();
  if (discard_if_damaged(fault)) {
    fetch(connect());
    fault = attempt();
  }
  if (!fault.empty()) throw Error(fault);
}

void Clone::tidy() const {
  const git::Client patient(config_.clone_dir(), {.timeout = config_.source.timeout, .stop = stop_});
  const auto run = [&](std::initializer_list<std::string> command) {
    // Loose, the ports that nothing refers to any more would make it due every time.
    std::vector<std::string> arguments{"-c", "gc.auto=6700",      "-c", "gc.autoDetach=false",
                                       "-c", "gc.cruftPacks=true"};
    arguments.insert(arguments.end(), command);
    patient.run(arguments);
  };
  run({"gc", "--auto", "--quiet"});
  if (!config_.source.submodules || !fs::exists(config_.clone_dir() / ".gitmodules")) return;
  run({"submodule", "--quiet", "foreach", "--recursive", "git gc --auto --quiet"});
}

bool Clone::discard_if_damaged(std::string_view fault) const {
  if (!hints_at_damage(fault)) return false;
  const os::Captured checked = client_.attempt({"fsck", "--progress", "--no-dangling", "--no-reflogs"});
  if (checked.succeeded() || !checked.exit_code) return false;
  log::warning("the clone in {} is damaged; fetching it again", config_.clone_dir().string());
  fs::remove_all(config_.clone_dir() / ".git");
  return true;
}

git::Repository Clone::open() const {
  return git::Repository(config_.clone_dir(), git::Repository::Search::OnlyHere);
}

void Clone::remove_locks(const fs::path& folder) const {
  std::error_code absent;
  std::vector<fs::path> locks;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder, absent)) {
    if (entry.path().extension() == ".lock") locks.push_back(entry.path());
  }
  for (const fs::path& lock : locks) fs::remove(lock, absent);
}

bool share_history(const git::Repository& repository, const std::string& known, const std::string& tip) {
  return !known.empty() && repository.resolve(known) && repository.merge_base(known, tip);
}

std::vector<Commit> commits_since(const git::Repository& repository, const std::string& known,
                                  const std::string& tip, git::Parents parents, std::size_t limit) {
  if (!share_history(repository, known, tip)) return {repository.commit(tip)};
  return repository.commits_between(known, tip, parents, limit);
}

}  // namespace tw::pipeline
