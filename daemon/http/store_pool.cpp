#include "http/store_pool.h"

namespace tw::http {

StorePool::Lease StorePool::borrow() {
  constexpr int kMostLent = 16;
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [this] { return lent_ < kMostLent; });
  if (idle_.empty()) idle_.push_back(std::make_unique<store::Store>(file_));
  Lease lease(idle_.back().release(), [this](store::Store* store) {
    const std::lock_guard guard(mutex_);
    idle_.emplace_back(store);
    --lent_;
    returned_.notify_one();
  });
  idle_.pop_back();
  ++lent_;
  return lease;
}

}  // namespace tw::http
