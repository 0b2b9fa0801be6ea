"""What a one-file commit to a large tree costs on a builder behind a real sshd on loopback.

    TRUNKWATCH=build/trunkwatch python3 test/bench/machine_bench.py REPOSITORY [REVISION]
"""

import contextlib
import statistics
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from bare_commits import commit_file  # noqa: E402
from harness import Bot, git, step  # noqa: E402
from ssh_server import SshServer  # noqa: E402

COMMITS = 5


def seconds(span):
    return (datetime.fromisoformat(span["finished_at"]) - datetime.fromisoformat(span["started_at"])).total_seconds()


def cpu_seconds(*roots):
    total = 0
    for root in roots:
        for each in [psutil.Process(root.pid), *psutil.Process(root.pid).children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                total += sum(each.cpu_times()[:4])
    return total


def main(source, revision="HEAD"):
    with tempfile.TemporaryDirectory() as name, SshServer(Path(name, "machine")) as sshd:
        folder = Path(name)
        upstream = folder / "upstream.git"
        git(folder, "clone", "-q", "--bare", "--shared", source, upstream)
        tip = commit_file(upstream, git(source, "rev-parse", revision), "build.ninja",
                          "rule copy\n  command = cp $in $out\nbuild copied: copy changed\n")
        bot = Bot(folder / "bot", SimpleNamespace(url=upstream))
        bot.configure(sshd.table() + '[build]\ngenerator = "none"\n', poll="1s", source="submodules = false")
        # The first fetch is not what is measured.
        git(folder, "clone", "-q", "--no-checkout", "--shared", upstream, bot.state / "clone")
        (bot.state / "clone/.git/objects/info/alternates").write_text(
            git(source, "rev-parse", "--path-format=absolute", "--git-path", "objects") + f"\n{upstream}/objects\n")
        rows = []
        try:
            for number in range(1, COMMITS + 2):
                before = cpu_seconds(bot.process, sshd.process) if rows else 0
                tip = commit_file(upstream, tip, "changed", str(number))
                git(upstream, "update-ref", "refs/heads/main", tip)
                if number == 1:
                    bot.start()
                while not bot.query("SELECT 1 FROM builds WHERE number = ? AND result != 'running'", number):
                    time.sleep(0.2)
                cpu = cpu_seconds(bot.process, sshd.process) - before
                build = bot.build(number)
                assert build["result"] == "passed", build
                rows.append((seconds(step(build, "pull")), seconds(build), cpu))
                sent = [line for line in bot.run("log", number).stdout.splitlines() if line.startswith("sent")]
                print("pull {:.2f} s, whole build {:.2f} s, CPU of both sides {:.2f} s;".format(*rows[-1]), *sent,
                      f"(load {psutil.getloadavg()[0]:.1f})", flush=True)
        finally:
            bot.stop()
        print("median of the one-file commits: pull {:.2f} s, whole build {:.2f} s, CPU {:.2f} s".format(
            *map(statistics.median, zip(*rows[1:], strict=True))))


if __name__ == "__main__":
    main(*sys.argv[1:])
