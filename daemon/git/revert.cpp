#include "git/revert.h"

#include "git/libgit.h"

namespace tw::git {

std::optional<std::string> commit_revert(Repository& repository, const std::string& onto,
                                         const std::string& undone) {
  git_repository* const handle = repository.handle();
  const OwnedCommit parent = find_commit(handle, onto);
  const OwnedCommit reverted = find_commit(handle, undone);
  Owned<git_index, git_index_free> index;
  const unsigned mainline = git_commit_parentcount(reverted) > 1 ? 1 : 0;
  check(git_revert_commit(index.out(), handle, reverted, parent, mainline, nullptr), "revert " + undone);
  if (git_index_has_conflicts(index) != 0) return std::nullopt;

  git_oid tree;
  check(git_index_write_tree_to(&tree, index, handle), "store a tree");
  const git_signature* signature = git_commit_committer(parent);
  git_oid id;
  check(git_commit_create_v(&id, handle, nullptr, signature, signature, nullptr, ("Revert " + undone).c_str(),
                            find_tree(handle, &tree), 1, static_cast<git_commit*>(parent)),
        "store a commit");
  return to_hex(&id);
}

}  // namespace tw::git
