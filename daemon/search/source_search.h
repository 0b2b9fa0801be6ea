#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "git/repository.h"
#include "search/definitions.h"
#include "search/index.h"
#include "search/match.h"
#include "search/paging.h"
#include "search/query.h"
#include "search/watcher.h"

namespace tw::search {

struct FileResult : MatchingLines {
  std::string path;
};

struct Results {
  std::string query;
  std::string revision;
  Paging paging;
  std::int64_t total = 0;      // Of files.
  bool total_is_exact = true;  // Otherwise there are at least that many.
  std::vector<FileResult> files;
  std::vector<std::string> warnings;
};

// Searches one revision of a repository, which it only reads. For one thread at a time.
class SourceSearch {
 public:
  // Brings the index up to date for the revision.
  SourceSearch(const git::Repository& repository, const std::filesystem::path& index_file,
               const std::string& revision, Watcher watcher = unwatched);

  // Every matching file, sorted.
  std::vector<std::string> paths(const Query& query);

  // Some of them, each with its first matching lines.
  Results page(const Query& query, const Paging& paging);

  // The file with all of its matching lines, or no file if it doesn't match. Throws InputError when the
  // revision has no text file at `path`.
  Results lines_matching(const Query& query, const std::string& path);

  std::vector<std::string> warnings();

 private:
  struct Matches {
    std::vector<File> files;
    bool complete = true;
  };

  // It may leave off reading files once it has more than `wanted`.
  Matches find(const Query& query, std::size_t wanted);
  std::string definitions_for(const Query& query, const File& file);
  Definitions& definitions();

  const git::Repository& repository_;
  Watcher watcher_;
  Index index_;
  Snapshot snapshot_;
  std::optional<Definitions> definitions_;  // Only defs: needs Ctags.
};

}  // namespace tw::search
