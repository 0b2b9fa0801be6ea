#include "store/imports.h"

#include "store/builds.h"

namespace tw::store {

std::optional<std::int64_t> imported_size(Store& store, const std::string& builder, std::int64_t number) {
  return store.value<std::int64_t>("SELECT log_size FROM imports WHERE builder = ? AND number = ?", builder,
                                   number);
}

void complete_imported_build(Store& store, const Build& build, std::int64_t log_size) {
  sql::Transaction transaction(store);
  update_build(store, build);
  store.execute("UPDATE builds SET revision = ? WHERE uuid = ?", build.revision, build.id);
  for (std::size_t position = 0; position < build.commits.size(); ++position) {
    const Commit& commit = build.commits[position];
    store.execute("INSERT INTO commits SELECT id, ?, ?, '', '', ?, ? FROM builds WHERE uuid = ?", position,
                  commit.sha, commit.subject, commit.time, build.id);
  }
  store.execute("INSERT OR REPLACE INTO imports VALUES (?, ?, ?)", build.builder, build.number, log_size);
  transaction.commit();
}

void remove_imported_build(Store& store, const std::string& builder, std::int64_t number) {
  store.execute("DELETE FROM builds WHERE builder = ? AND number = ? AND trigger = 'import'", builder,
                number);
}

}  // namespace tw::store
