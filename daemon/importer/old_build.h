#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "model/digest.h"
#include "store/store.h"

namespace tw::importer {

// One build in the old bot's folder.
struct OldBuild {
  std::string builder;
  std::int64_t number = 0;
  std::filesystem::path log_file;

  std::filesystem::path meta_file() const {
    return std::filesystem::path(log_file).replace_extension(".meta.json");
  }
};

// Stores all of the build or nothing. Throws InputError when its files are damaged or its number is taken.
void import_build(store::Store& store, const OldBuild& old, const std::vector<DigestPattern>& patterns);

}  // namespace tw::importer
