#pragma once

#include <string>

#include "git/repository.h"
#include "search/index.h"
#include "search/watcher.h"

namespace tw::search {

// Makes the commit searchable, reading only the blobs that the index lacks. They are stored in batches, so
// that an interrupted run is resumed; the snapshot appears at the end, whole. Several processes may do
// this at once. Throws InputError when `revision` names no commit.
Snapshot index_revision(Index& index, const git::Repository& repository, const std::string& revision,
                        const Watcher& watcher);

// A sentence for each of the first files that the snapshot lacks because they are too large or unreadable.
std::vector<std::string> warnings_for(Index& index, const Snapshot& snapshot);

}  // namespace tw::search
