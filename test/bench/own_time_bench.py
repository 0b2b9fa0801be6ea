"""What the bot itself adds to a build of LLVM. Exits with 1 if a target is missed.

    TRUNKWATCH=build/trunkwatch python3 test/bench/own_time_bench.py LLVM_REPOSITORY [REVISION]

GN builds FileCheck, unoptimised, and lit runs its tests.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from bare_commits import commit_file  # noqa: E402
from harness import BINARY, ENVIRONMENT, Bot, git, step  # noqa: E402

COMMITS = 7
MOST_SECONDS = 1.5
PROJECTS_STEPS = ("generate", "build", "test FileCheck")
SOURCE, README = "llvm/utils/FileCheck/FileCheck.cpp", "README.md"
TABLES = """[port]
gn_root = "llvm/utils/gn/secondary"
full = true
[build]
generator = "gn"
dir = "out/gn"
dotfile = "llvm/utils/gn/.gn"
args = ["is_debug=false", "is_optimized=false", 'clang_base_path="/usr/lib/llvm-19"']
targets = ["FileCheck", "count", "not", "llvm-config", "llvm/test:lit_site_cfg"]
[[test]]
name = "FileCheck"
command = ["python3", "llvm/utils/lit/lit.py", "-sv", "out/gn/gen/llvm/test/FileCheck"]
label = "//llvm/utils/FileCheck:FileCheck"
paths = ["llvm/test/FileCheck/", "llvm/utils/lit/"]
"""


def push_a_line(repository, path):
    commit = commit_file(repository, "main", path, git(repository, "show", f"main:{path}") + "\n//\n")
    git(repository, "update-ref", "refs/heads/main", commit)


def moment(text):
    return datetime.fromisoformat(text).timestamp()


def own_seconds(bot):
    """Of one `run --once`: until the build ends, and until the process does."""
    started = time.time()
    done = subprocess.run([BINARY, "run", "--once"], cwd=bot.folder, env=ENVIRONMENT, capture_output=True, text=True)
    ended = time.time()
    assert done.returncode == 0, done.stdout + done.stderr
    build = bot.build()
    steps = [step(build, name) for name in PROJECTS_STEPS]
    started += sum(moment(each["finished_at"]) - moment(each["started_at"]) for each in steps)
    return moment(build["finished_at"]) - started, ended - started


def measure(bot, path):
    """Returns the median until the build ends, and whether any of the builds had work to do."""
    rows, has_worked = [], False
    for _ in range(COMMITS):
        push_a_line(bot.upstream.url, path)
        rows.append(own_seconds(bot))
        has_worked |= ("no work to do" not in bot.run("log", "--step", "build").stdout
                       or step(bot.build(), "test FileCheck")["result"] != "skipped")
    until_end, in_all = zip(*rows, strict=True)
    print(f"{path}: {statistics.median(until_end):.2f} s until the build ends ({min(until_end):.2f} to "
          f"{max(until_end):.2f}), {statistics.median(in_all):.2f} s in all; "
          f"{'built and tested' if has_worked else 'nothing built or tested'}", flush=True)
    return statistics.median(until_end), has_worked


def main(source, revision="HEAD"):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        upstream = folder / "upstream.git"
        git(folder, "clone", "-q", "--bare", "--shared", source, upstream)
        git(upstream, "update-ref", "refs/heads/main", git(source, "rev-parse", revision))
        bot = Bot(folder / "bot", SimpleNamespace(url=upstream))
        bot.configure(TABLES, search=True)
        print(f"the first build: {own_seconds(bot)[0]:.0f} s", flush=True)
        seconds, source_had_work = measure(bot, SOURCE)
        _, readme_had_work = measure(bot, README)
    return int(seconds > MOST_SECONDS or not source_had_work or readme_had_work)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
