"""Runs the bot through generated histories and counts how it has done. docs/culprits.md has the method."""

import argparse
import json
import multiprocessing
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from sample_project import bot_tables

from harness import Bot, Upstream, results
from histories import FLAKE_RATES, LARGEST_PUSH, MODULES, History

WRAPPER = '#!/bin/sh\n[ ! -e {folder}/fault ] || {{ cat {folder}/fault; exit 1; }}\nexec "$@"\n'
MACHINE_FAULTS = (
    "cc1plus: fatal error: error writing to /tmp/cc.s: No space left on device\n",
    "g++: fatal error: Killed signal terminated program cc1plus\n",
    # An upgrade of the system, which looks like any error of the code.
    "/usr/include/stdio.h:27:10: fatal error: bits/libc-header-start.h: No such file or directory\n")
SUITES = {f"test check-{module}": module for module in MODULES}


def plain_bisection(commits, position):
    """The probes that halving needs to find the commit at that position, from 1, when none is skipped."""
    good, bad, probes = 0, commits, 0
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (good, middle) if middle >= position else (middle, bad)
        probes += 1
    return probes


def old_bots_suites(changed, was_red):
    """All after a red build or a changed header or build file; otherwise those that the changed files are part of."""
    if was_red or any(path.endswith((".h", ".gn", "CMakeLists.txt")) or "/core/" in path for path in changed):
        return len(MODULES)
    return sum(any(f"/{module}/" in path for path in changed) for module in MODULES)


class Trial:
    def __init__(self, seed, folder):
        self.seed, self.folder = seed, folder
        self.upstream = Upstream(folder / "upstream")
        self.history = History(seed, self.upstream)
        self.counts, self.problems, self.last = Counter(histories=1), [], None
        wrapper = folder / "wrapper"
        wrapper.write_text(WRAPPER.format(folder=folder))
        wrapper.chmod(0o755)
        self.bot = Bot(folder / "bot", self.upstream)
        self.bot.configure(bot_tables(MODULES, build=f'compiler_wrapper = "{wrapper}"'))
        self.witness = Bot(folder / "witness", self.upstream)

    def build(self):
        build = self.bot.once(status=None)
        if self.last and build["number"] != self.last["number"] and results(build)["build"] == "passed":
            changed = self.upstream.git("diff", "--name-only", self.last["revision"], build["revision"]).split()
            skipped = [name for name in SUITES if results(build)[name] == "skipped"]
            self.counts["suites run"] += len(SUITES) - len(skipped)
            self.counts["suites skipped"] += len(skipped)
            self.counts["suites run by the old rule"] += old_bots_suites(changed, self.last["result"] != "passed")
            self.check_skipped(build, skipped)
        self.last = build
        return build

    def check_skipped(self, build, skipped):
        """A second bot, which skips nothing, runs them after all."""
        if not skipped:
            return
        self.witness.configure(bot_tables([SUITES[name] for name in skipped])
                               + "[selection]\nenabled = false\n[investigation]\nenabled = false\n")
        fates = self.folder / "fates"
        kept = fates.read_text()
        fates.write_text("")
        seen = results(self.witness.once(status=None))
        fates.write_text(kept)
        for name in skipped:
            if seen[name] != "passed":
                self.complain("suites wrongly skipped", f"build {build['number']} skipped {name}")

    def complain(self, count, what):
        self.counts[count] += 1
        self.problems.append(f"seed {self.seed} ({self.history.scenario}): {count}: {what}")

    def play(self):
        history, chance = self.history, self.history.random
        (self.folder / "fates").write_text("")
        history.begin(self.folder)
        assert self.build()["result"] == "passed"
        # It must follow the branch from here, to know which commits need ports.
        self.witness.configure(bot_tables([], build='targets = ["build.ninja"]'))
        self.witness.once()
        if history.scenario == "flake":
            rate = chance.choice(FLAKE_RATES)
            fates = ["fail"] + ["fail" if chance.random() < rate else "pass" for _ in range(1000)]
            (self.folder / "fates").write_text("".join(fate + "\n" for fate in fates))
            history.reword("lib/core/scaled.cpp")
        if history.scenario == "machine":
            (self.folder / "fault").write_text(chance.choice(MACHINE_FAULTS))
            history.reword("lib/core/scaled.cpp")
        history.push()
        if self.build()["result"] != "error" and history.scenario == "machine":
            self.complain("machine faults not seen as such", self.last["result"])
        (self.folder / "fault").unlink(missing_ok=True)
        if self.last["result"] == "error":
            self.build()

        for threads, largest in (((), 2), (history.threads(), LARGEST_PUSH), ((), 2)):
            history.push(threads, largest)
            self.build()
        # What stops the build is fixed first, as it may hide a test that fails.
        for fault in sorted(history.planted, key=lambda each: not each.name):
            history.push([[lambda: history.mend(fault)]])
            self.build()

    def judge(self):
        incidents = self.bot.incidents()[::-1]
        for incident in incidents:
            self.counts[f"verdict {incident['verdict']}"] += 1
            guilty = [fault.sha for fault in self.history.planted if fault.explains(incident)]
            if incident["culprit"] and incident["culprit"] not in guilty:
                self.complain("innocent commits named", incident["headline"])
            if incident["state"] == "open":
                self.complain("incidents left open", incident["headline"])
        for fault in self.history.planted:
            self.counts["culprits planted"] += 1
            naming = [each for each in incidents if each["culprit"] == fault.sha]
            if not naming:
                self.complain("culprits missed", [each["explanation"] for each in incidents if fault.explains(each)])
                continue
            self.counts["culprits named"] += 1
            searched = "{last_good}..{first_revision}".format(**naming[0])
            line = self.upstream.git("rev-list", "--reverse", searched).split()
            self.counts["commits searched"] += len(line)
            self.counts["probes by plain bisection"] += plain_bisection(len(line), line.index(fault.sha) + 1)
            for incident in naming:
                for (purpose,) in self.bot.query("SELECT purpose FROM probes WHERE incident_id = ? AND host IS NULL",
                                                 incident["id"]):
                    self.counts["searching probes" if purpose == "bisect" else "confirming probes"] += 1


def simulate(seed, keep=None):
    """Returns the counts and the problems of one history."""
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(seed, Path(keep or folder).resolve() / str(seed))
        trial.play()
        trial.judge()
    return trial.counts, trial.problems


def main():
    parser = argparse.ArgumentParser(prog="scripts/simulate", description=__doc__)
    parser.add_argument("--histories", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0, help="of the first history")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--keep", metavar="DIR", help="leave each history's repository and bot there")
    options = parser.parse_args()
    totals = Counter({"innocent commits named": 0, "suites wrongly skipped": 0})
    with multiprocessing.Pool(options.jobs) as pool:
        for run in [pool.apply_async(simulate, (options.seed + index, options.keep))
                    for index in range(options.histories)]:
            counts, problems = run.get()
            totals.update(counts)
            for problem in problems:
                print(problem, file=sys.stderr, flush=True)
    print(json.dumps(totals, indent=2, sort_keys=True))
    return int(totals["innocent commits named"] + totals["suites wrongly skipped"] > 0
               or totals["culprits named"] < 0.95 * totals["culprits planted"]
               or totals["searching probes"] >= totals["probes by plain bisection"])


if __name__ == "__main__":
    sys.exit(main())
