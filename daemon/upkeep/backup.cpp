#include "upkeep/backup.h"

#include <fmt/format.h>

#include <fstream>

#include "base/error.h"
#include "base/text.h"
#include "os/disk.h"
#include "os/lock.h"
#include "store/copies.h"
#include "store/store.h"

namespace tw::upkeep {
namespace {

namespace fs = std::filesystem;

fs::path with_suffix(fs::path file, std::string_view suffix) { return file += suffix; }

// An empty file beside `target` that takes its place when finished, and is otherwise removed.
class Draft {
 public:
  explicit Draft(const fs::path& target) : target_(target), path_(with_suffix(target, ".partial")) {
    if (!std::ofstream(lock_file(), std::ios::app)) {
      throw InputError("cannot write beside " + target.string(),
                       "check that the folder is there, and that this user may write to it");
    }
    lock_ = os::FileLock::try_acquire(lock_file());
    if (!lock_) throw InputError(target.string() + " is being written already", "wait for that to end");
    remove_files();
    std::ofstream(path_).close();
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    remove_files();
    std::error_code ignored;
    fs::remove(lock_file(), ignored);
  }

  const fs::path& path() const { return path_; }
  void finish() const { os::replace_durably(path_, target_); }

 private:
  fs::path lock_file() const { return with_suffix(path_, "-lock"); }
  void remove_files() const {
    std::error_code ignored;
    for (const char* suffix : {"", "-journal", "-wal", "-shm"})
      fs::remove(with_suffix(path_, suffix), ignored);
  }

  fs::path target_;
  fs::path path_;
  std::optional<os::FileLock> lock_;
};

void refuse_the_database_itself(const config::Config& config, const fs::path& file) {
  for (const char* suffix : {"", "-wal", "-shm"}) {
    if (fs::weakly_canonical(file) != fs::weakly_canonical(with_suffix(config.database_file(), suffix)))
      continue;
    throw InputError(file.string() + " is the database itself", "name another file");
  }
}

// Every connection to a database with a write-ahead log holds a lock on its file.
os::FileLock hold_idle(const fs::path& file, const config::Config& config) {
  std::optional<os::FileLock> lock = os::FileLock::try_acquire(file);
  if (!lock) {
    throw InputError(config.state_dir.string() + " is in use",
                     "stop `trunkwatch run` or `trunkwatch serve` first");
  }
  return std::move(*lock);
}

// Copies a backup, checks it and upgrades its format. Returns the number of builds.
std::size_t stage(const fs::path& backup, const fs::path& draft) {
  // A database that an earlier restore has set aside may have a part of itself in its write-ahead log.
  for (const char* suffix : {"", "-wal"}) {
    if (!fs::exists(with_suffix(backup, suffix))) continue;
    fs::copy_file(with_suffix(backup, suffix), with_suffix(draft, suffix),
                  fs::copy_options::overwrite_existing);
    fs::permissions(with_suffix(draft, suffix), fs::perms::owner_write, fs::perm_options::add);
  }
  std::size_t builds = 0;
  try {
    builds = store::check_database(draft);
  } catch (const Error& error) {
    const std::string cause = replace_all(split(error.what(), ';').front(), draft.string(), "");
    throw InputError(backup.string() + " is damaged" + cause, "use an older backup");
  }
  const store::Store upgraded(draft);
  return builds;
}

}  // namespace

std::size_t back_up(const config::Config& config, const fs::path& file) {
  if (!fs::exists(config.database_file())) {
    throw InputError("there is no database at " + config.database_file().string(), "check state_dir");
  }
  refuse_the_database_itself(config, file);
  if (fs::exists(file) &&
      !(fs::is_regular_file(file) && (fs::is_empty(file) || store::is_results_database(file)))) {
    throw InputError(file.string() + " is there, and is no earlier backup", "name a new file");
  }
  if (fs::exists(with_suffix(file, "-wal"))) {
    throw InputError(file.string() + " is a database that is in use", "name a new file");
  }
  const Draft draft(fs::weakly_canonical(fs::absolute(file)));
  // Some file systems have no permissions to set.
  std::error_code ignored;
  fs::permissions(draft.path(), fs::perms::owner_read | fs::perms::owner_write, ignored);
  const std::size_t builds = store::copy_database(config.database_file(), draft.path());
  draft.finish();
  return builds;
}

Restored restore(const config::Config& config, const fs::path& file) {
  if (!store::is_results_database(file)) {
    throw InputError(file.string() + " can't be read, or is no backup of trunkwatch",
                     "name a file that `trunkwatch backup` wrote, uncompressed");
  }
  refuse_the_database_itself(config, file);
  const fs::path database = config.database_file();
  fs::create_directories(config.state_dir);
  const os::FileLock no_daemon = hold_idle(config.lock_file(), config);
  std::optional<os::FileLock> no_reader;
  if (fs::exists(database)) no_reader = hold_idle(database, config);

  const Draft draft(database);
  Restored restored{.builds = stage(file, draft.path())};
  if (no_reader) {
    restored.set_aside =
        config.state_dir / fmt::format("replaced-{}.db", replace_all(format_time(now()), ":", ""));
  }
  for (const char* suffix : {"", "-wal", "-shm"}) {
    const fs::path part = with_suffix(database, suffix);
    if (no_reader && fs::exists(part)) fs::rename(part, with_suffix(restored.set_aside, suffix));
    fs::remove(part);
  }
  draft.finish();
  return restored;
}

}  // namespace tw::upkeep
