#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "config/config.h"
#include "git/client.h"
#include "git/repository.h"

namespace tw::pipeline {

inline constexpr std::size_t kMostCommits = 5000;

// The bot's own clone. One thread may fetch while another checks out. What fails throws Error, after one
// try at mending the clone.
class Clone {
 public:
  Clone(const config::Config& config, std::stop_token stop);

  // Makes the clone if there is none, and points it at the configured remote. Returns the branch to watch.
  std::string connect() const;
  // Returns the branch's tip.
  std::string fetch(const std::string& branch) const;
  // The tip that the remote has now, without fetching it.
  std::string peek(const std::string& branch) const;
  // Leaves untracked files alone: the build folder, and what prepare steps have downloaded.
  void check_out(const std::string& sha) const;
  // Packs and prunes, when git thinks it due.
  void tidy() const;
  // If `fault` hints at damage and git confirms it, throws .git away, for the next connect() and fetch() to
  // replace. Returns whether it did.
  bool discard_if_damaged(std::string_view fault) const;

  git::Repository open() const;
  const git::Client& client() const { return client_; }

 private:
  void remove_locks(const std::filesystem::path& folder) const;

  const config::Config& config_;
  std::stop_token stop_;
  git::Client client_;
};

// The commits that `tip` has and `known` lacks, oldest first. Where the two share no history, or `known` is
// empty or gone, that is only the tip.
std::vector<Commit> commits_since(const git::Repository& repository, const std::string& known,
                                  const std::string& tip, git::Parents parents,
                                  std::size_t limit = kMostCommits);

bool share_history(const git::Repository& repository, const std::string& known, const std::string& tip);

}  // namespace tw::pipeline
