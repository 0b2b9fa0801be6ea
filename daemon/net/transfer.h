#pragma once

#include <chrono>
#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "base/time.h"

struct curl_slist;

namespace tw::net {

// One libcurl handle with a deadline, which a stop token ends at once. For this folder only.
class Transfer {
 public:
  Transfer(const std::string& url, Duration timeout, const std::filesystem::path& ca_file,
           std::stop_token stop);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  void* handle() { return easy_; }

  // A list for a libcurl option, which lives as long as this does.
  curl_slist* list(const std::vector<std::string>& items);

  // Returns a CURLcode. The connection stays open until this is destroyed.
  int perform();

  // Waits until the open connection is readable or writable, at most a second. Returns interruption().
  int wait(bool for_writing);

  // A CURLcode that tells of the deadline and the stop token.
  int interruption() const;

  // Not libcurl's detailed message, which names the host: a webhook's whole address is a secret.
  std::string describe(int code);

 private:
  void* easy_;
  void* multi_;
  std::vector<curl_slist*> lists_;
  std::chrono::steady_clock::time_point deadline_;
  std::stop_token stop_;
};

}  // namespace tw::net
