#pragma once

#include <span>
#include <string>

#include "git/repository.h"
#include "search/ctags.h"
#include "search/index.h"
#include "search/watcher.h"

namespace tw::search {

// What Ctags finds in the indexed files. It runs once for a blob and file name: when a query first needs
// the file, unless the daemon has got there before.
class Definitions {
 public:
  // Throws CtagsMissing.
  Definitions(Index& index, const git::Repository& repository, const Watcher& watcher)
      : index_(index), repository_(repository), watcher_(watcher) {}

  void prepare(std::span<const File> files);
  void prepare_all(const Snapshot& snapshot);

  // For a prepared file, in the form of Document::definitions.
  std::string in(const File& file);

 private:
  Index& index_;
  const git::Repository& repository_;
  const Watcher& watcher_;
  Ctags ctags_;
};

}  // namespace tw::search
