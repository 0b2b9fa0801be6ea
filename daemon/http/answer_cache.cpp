#include "http/answer_cache.h"

namespace tw::http {

Response AnswerCache::find_or_make(const std::string& key, const std::function<Response()>& make) {
  constexpr std::size_t kMaxBytes = 8'000'000;
  std::unique_lock lock(mutex_);
  const std::int64_t version = watcher_.value<std::int64_t>("PRAGMA data_version").value();
  if (std::exchange(version_, version) != version) forget_all();
  if (const auto found = answers_.find(key); found != answers_.end()) return found->second;

  lock.unlock();
  Response answer = make();
  const std::size_t bytes = sizeof answer + key.size() + answer.body.size();
  lock.lock();
  if (version_ != version || bytes > kMaxBytes) return answer;
  if (bytes_ + bytes > kMaxBytes) forget_all();
  if (answers_.emplace(key, answer).second) bytes_ += bytes;
  return answer;
}

void AnswerCache::forget_all() {
  answers_.clear();
  bytes_ = 0;
}

}  // namespace tw::http
