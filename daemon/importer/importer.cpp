#include "importer/importer.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "model/builder.h"
#include "store/imports.h"

namespace tw::importer {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::hours kLongestStall{1};
constexpr std::int64_t kHighestNumber = 1'000'000'000'000;

std::optional<std::int64_t> number_of(const fs::path& file) {
  return file.extension() == ".txt" ? parse_integer(file.stem().string()) : std::nullopt;
}

}  // namespace

Importer::Importer(store::Store& store, fs::path folder, std::vector<DigestPattern> patterns,
                   bool await_copies, Observer observer)
    : store_(store),
      folder_(std::move(folder)),
      patterns_(std::move(patterns)),
      await_copies_(await_copies),
      observer_(std::move(observer)) {}

Tally Importer::pass() {
  Tally tally;
  std::vector<OldBuild> due;
  std::error_code error;
  const fs::directory_iterator entries(folder_, error);
  if (error)
    throw InputError(fmt::format("cannot read the folder {}: {}", folder_.string(), error.message()));
  for (const fs::directory_entry& entry : entries) {
    if (!entry.is_directory(error) || entry.path().filename().string().starts_with('.')) continue;
    try {
      list_builds(entry.path(), due, tally);
    } catch (const fs::filesystem_error& fault) {
      refuse_path(entry.path(), fault.code().message(), tally);
    }
  }
  std::ranges::sort(due, {}, [](const OldBuild& build) { return std::tie(build.builder, build.number); });
  for (std::size_t done = 0; done < due.size() && observer_.on_progress(due[done], done, due.size());
       ++done) {
    try {
      import_build(store_, due[done], patterns_);
      waiting_.erase(due[done].log_file);
      ++tally.imported;
    } catch (const InputError& fault) {
      waiting_[due[done].log_file].refused = true;
      observer_.on_fault(fault.what());
      ++tally.skipped;
    }
  }
  return tally;
}

void Importer::list_builds(const fs::path& folder, std::vector<OldBuild>& due, Tally& tally) {
  const std::string builder = folder.filename().string();
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::optional<std::int64_t> number = number_of(entry.path());
    if (!number) continue;
    if (!is_valid_builder_name(builder)) {
      return refuse_path(folder, "its name can't be a builder's, which stands in URLs; rename it", tally);
    }
    OldBuild build{builder, *number, entry.path()};
    std::error_code error;
    if (*number < 1 || *number > kHighestNumber || !entry.is_regular_file(error)) {
      refuse_path(entry.path(), fmt::format("a log is a file with a number from 1 to {}", kHighestNumber),
                  tally);
    } else if (is_due(build, tally)) {
      due.push_back(std::move(build));
    }
  }
}

bool Importer::is_due(const OldBuild& build, Tally& tally) {
  std::set<std::int64_t>& settled = settled_[build.builder];
  if (settled.contains(build.number)) {
    ++tally.known;
    return false;
  }
  const Stamp stamp = stamp_of(build);
  const std::optional<std::int64_t> size = store::imported_size(store_, build.builder, build.number);
  if (size && std::cmp_less_equal(stamp.log_size, *size)) {
    if (stamp.changed < fs::file_time_type::clock::now() - kLongestStall) settled.insert(build.number);
    ++tally.known;
    return false;
  }
  if (!await_copies_) return true;
  const auto [entry, is_new] = waiting_.try_emplace(build.log_file);
  if (!is_new && entry->second.stamp == stamp) return !entry->second.refused;
  entry->second = {stamp};
  return false;
}

// A file that is missing has the error values, which differ from any real ones.
Importer::Stamp Importer::stamp_of(const OldBuild& build) {
  std::error_code ignored;
  return {fs::file_size(build.log_file, ignored), fs::file_size(build.meta_file(), ignored),
          std::max(fs::last_write_time(build.log_file, ignored),
                   fs::last_write_time(build.meta_file(), ignored))};
}

void Importer::refuse_path(const fs::path& path, const std::string& reason, Tally& tally) {
  if (!refused_paths_.insert(path).second) return;
  observer_.on_fault(fmt::format("{}: {}", path.string(), reason));
  ++tally.skipped;
}

}  // namespace tw::importer
