#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "store/store.h"

namespace tw::http {

// A few database connections that the many client connections take turns at.
class StorePool {
 public:
  using Lease = std::unique_ptr<store::Store, std::function<void(store::Store*)>>;

  explicit StorePool(std::filesystem::path file) : file_(std::move(file)) {}

  // Waits while all are lent out.
  Lease borrow();

 private:
  std::filesystem::path file_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<store::Store>> idle_;
  int lent_ = 0;
};

}  // namespace tw::http
