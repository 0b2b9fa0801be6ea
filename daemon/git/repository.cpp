#include "git/repository.h"

#include <fmt/format.h>

#include "base/error.h"
#include "git/libgit.h"

namespace tw::git {

Repository::Repository(const std::filesystem::path& path, Search search) {
  [[maybe_unused]] static const int initialised = [] {
    git_libgit2_init();
    // git checked the hashes when it fetched; doing so again would triple the time of each read.
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
    // Reading a whole tree would otherwise leave gigabytes of pack files resident.
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_SIZE, std::size_t{32} << 20);
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_MAPPED_LIMIT, std::size_t{256} << 20);
    return git_libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, ssize_t{16} << 20);
  }();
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

void Repository::set_ref(const std::string& name, const std::string& sha) {
  const git_oid id = parse_id(sha);
  Owned<git_reference, git_reference_free> reference;
  check(git_reference_create(reference.out(), handle_, name.c_str(), &id, 1, nullptr), "write " + name);
}

}  // namespace tw::git
