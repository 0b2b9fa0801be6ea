#pragma once

#include <filesystem>

#include "sql/database.h"

namespace tw::store {

// A connection to the results database, with its tables at the current version. Each thread opens its own.
// The other headers of this folder hold the queries, as functions that take one of these.
class Store : public sql::Database {
 public:
  // Creates the file and its folder if need be. A file from a newer version, or of another program,
  // is refused untouched.
  explicit Store(const std::filesystem::path& file);

 private:
  int checked_version(int newest);
};

}  // namespace tw::store
