#pragma once

#include <condition_variable>
#include <deque>
#include <filesystem>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace tw::search {

// Keeps the index current on a thread of its own, at low priority. While idle it holds neither the
// repository nor the index open. Its faults are warnings in the log; destroying it stops it promptly.
class BackgroundIndexer {
 public:
  BackgroundIndexer(std::filesystem::path repo_dir, std::filesystem::path index_file);

  // Returns at once.
  void index(std::string revision);

 private:
  void work(const std::stop_token& stop);
  void index_now(const std::string& revision, const std::stop_token& stop);

  std::filesystem::path repo_dir_;
  std::filesystem::path index_file_;
  std::vector<std::string> warned_;  // So that a lasting fault is told once, not at every commit.

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<std::string> waiting_;
  std::jthread thread_;  // Last, so that it ends before the rest.
};

}  // namespace tw::search
