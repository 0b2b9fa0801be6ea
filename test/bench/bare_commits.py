"""Commits to a tree too large to check out for each one. Needs test/e2e on the path."""

from harness import git


def with_file(repository, tree, path, blob):
    name, _, rest = path.partition("/")
    entry = f"100644 blob {blob}"
    if rest:
        entry = "040000 tree " + with_file(repository, git(repository, "rev-parse", f"{tree}:{name}"), rest, blob)
    others = [line for line in git(repository, "ls-tree", tree).splitlines() if not line.endswith("\t" + name)]
    return git(repository, "mktree", input="\n".join([*others, f"{entry}\t{name}"]))


def commit_file(repository, parent, path, content):
    """A commit on `parent` with that file added or changed. Its folder must exist."""
    blob = git(repository, "hash-object", "-w", "--stdin", input=content)
    return git(repository, "commit-tree", "-p", parent, "-m", f"Change {path}",
               with_file(repository, parent, path, blob))
