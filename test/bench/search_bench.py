#!/usr/bin/python3
"""Measures `trunkwatch search` on a repository, as whole processes, against `git grep` in the same run.

The repository is only read. The exit status is 1 if the two ever list different files.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

WORDS = ["getOrInsertFunction", "SmallPtrSet", "raw_ostream", "v32"]
QUERIES = ["refs:Value", "defs:Value", "getOrInsert*", "*InsertFunction", '"return nullptr"', "path:lib/IR"]
IDENTITY = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org"]


@dataclass
class Run:
    output: str
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def measure(command: list[str]) -> Run:
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"this failed: {' '.join(command)}")
    return Run(output, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def median_seconds(command: list[str], times: int) -> float:
    return statistics.median(measure(command).seconds for _ in range(times))


def git(repo: Path, *arguments: str, text: str = "") -> str:
    return subprocess.run(["git", "-C", str(repo), *IDENTITY, *arguments], input=text, stdout=subprocess.PIPE,
                          text=True, check=True).stdout.strip()


def borrow(repo: Path, copy: Path) -> None:
    """Makes a bare repository that reads the other's objects, so that commits can be added to it."""
    git(copy.parent, "init", "-q", "--bare", str(copy))
    objects = git(repo, "rev-parse", "--path-format=absolute", "--git-path", "objects")
    (copy / "objects/info/alternates").write_text(objects + "\n")
    git(copy, "update-ref", "HEAD", git(repo, "rev-parse", "HEAD"))


def tree_size(repo: Path) -> tuple[int, int]:
    """The number of files and their bytes."""
    blobs = git(repo, "ls-tree", "-r", "--object-only", "HEAD")
    sizes = [int(line) for line in git(repo, "cat-file", "--batch-check=%(objectsize)", text=blobs).splitlines()
             if line.isdigit()]
    return len(sizes), sum(sizes)


def commit_one_file(repo: Path, path: str, word: str) -> None:
    content = f"{git(repo, 'show', 'HEAD:' + path)}\n// {word}\n"
    git(repo, "fast-import", "--quiet", text=(
        f"commit {git(repo, 'symbolic-ref', 'HEAD')}\ncommitter B <b@example.org> 1 +0000\ndata 0\n"
        f"from {git(repo, 'rev-parse', 'HEAD')}\nM 644 inline {path}\ndata {len(content.encode())}\n{content}\n"))


def compare_with_git_grep(repo: Path, search: list[str], word: str) -> bool:
    grep = measure(["git", "-C", str(repo), "-c", "core.quotePath=false", "grep", "-Iliw", word, "HEAD"])
    expected = [line.removeprefix("HEAD:") for line in grep.output.splitlines()]
    same = measure([*search, "-l", word]).output.splitlines() == expected
    seconds = median_seconds([*search, "-l", word], 15)
    print(f"-l {word}: {len(expected)} files, {'the same' if same else 'DIFFERENT'}, {seconds * 1000:.1f} ms; "
          f"git grep {grep.seconds:.2f} s ({grep.cpu_seconds:.2f} s of CPU): {grep.seconds / seconds:.0f} times faster")
    return same


def benchmark(binary: str, repo: Path, index: Path, words: list[str]) -> bool:
    search = [binary, "search", "--repo", str(repo), "--index", str(index)]
    files, size = tree_size(repo)
    print(f"{files} files, {size / 1e6:.0f} MB")
    if not index.exists():
        first = measure([*search, "-l", words[0]])
        print(f"first indexing: {first.seconds:.1f} s ({first.cpu_seconds:.1f} s of CPU), "
              f"{first.peak_bytes / 1e6:.0f} MB of memory")
    print(f"index: {index.stat().st_size / 1e6:.0f} MB, {index.stat().st_size / size:.1%} of the files")
    print(f"start-up alone (--version): {median_seconds([binary, '--version'], 15) * 1000:.1f} ms")
    same = all([compare_with_git_grep(repo, search, word) for word in words])
    for query in QUERIES:
        once = measure([*search, query]).seconds
        print(f"a page of {query}: {once * 1000:.0f} ms, then {median_seconds([*search, query], 3) * 1000:.0f} ms")

    times = []
    for number, path in enumerate(measure([*search, "-l", words[0]]).output.splitlines()[:20]):
        word = f"added_{number}_{time.time_ns()}"
        commit_one_file(repo, path, word)
        run = measure([*search, "-l", word])
        same &= run.output == path + "\n"
        times.append(run.seconds * 1000)
    print(f"a one-file commit, indexed and searched: median {statistics.median(times):.0f} ms, "
          f"slowest {max(times):.0f} ms of {len(times)}")
    return same


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("words", nargs="*", default=WORDS, help="identifiers that it has (default: some of LLVM's)")
    parser.add_argument("--binary", default="build/trunkwatch")
    parser.add_argument("--index", type=Path, help="keep the index here; the first indexing is skipped if it exists")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "repo.git")
        borrow(options.repo, copy)
        return 0 if benchmark(options.binary, copy, options.index or Path(folder, "index.db"), options.words) else 1


if __name__ == "__main__":
    sys.exit(main())
