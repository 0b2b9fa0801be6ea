#include "git/repository.h"

#include <fmt/format.h>

#include "base/error.h"
#include "git/libgit.h"

namespace tw::git {

Repository::Repository(const std::filesystem::path& path, Search search) {
  start_libgit2();
  const unsigned flags =
      search == Search::OnlyHere ? GIT_REPOSITORY_OPEN_NO_SEARCH : GIT_REPOSITORY_OPEN_CROSS_FS;
  if (git_repository_open_ext(&handle_, path.c_str(), flags, nullptr) < 0) {
    throw InputError(
        fmt::format("cannot open a git repository at {}: {}", path.string(), git_error_last()->message),
        "use a folder that is a git checkout");
  }
}

Repository::~Repository() { git_repository_free(handle_); }

std::filesystem::path Repository::git_dir() const {
  return std::filesystem::path(git_repository_path(handle_)).parent_path();
}

std::optional<std::filesystem::path> Repository::work_tree() const {
  const char* folder = git_repository_workdir(handle_);
  if (folder == nullptr) return std::nullopt;
  return std::filesystem::path(folder).parent_path();
}

std::optional<std::string> Repository::resolve(const std::string& revision) const {
  Owned<git_object, git_object_free> named;
  Owned<git_object, git_object_free> peeled;
  if (git_revparse_single(named.out(), handle_, revision.c_str()) < 0 ||
      git_object_peel(peeled.out(), named, GIT_OBJECT_COMMIT) < 0) {
    return std::nullopt;
  }
  return to_hex(git_object_id(peeled));
}

}  // namespace tw::git
