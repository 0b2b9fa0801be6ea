"""Measures a hub's pages while simulated builders, each with a build a minute, report to it.

Each builder sends its running build's log every two seconds over a new connection, as a real one does.
One commit has broken three quarters of them. The exit status is 1 if a page's 95th percentile is over
50 ms, or if the hub lacks a build or a byte of a log at the end.
"""

import argparse
import hashlib
import http.client
import json
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

from hub_fleet import Hub, token_of
from hub_wire import body

TICK = 2
TICKS = 30
BUILDS_AT_ONCE = 100
STEPS = ["pull", "port", "generate", "build", "analyze", "test check-llvm"]
TICKS_PER_STEP = TICKS // len(STEPS)
PIECE = b"".join(b"[%d/3000] CXX obj/llvm/lib/CodeGen/File%d.o\n" % (edge, edge * 7919) for edge in range(150))
LIMIT_MS = 50
CAUSE = {"kind": "compile", "headline": "zoo.cpp:3:7: error: use of undeclared identifier 'zebra'", "step": "build",
         "excerpt": "zoo.cpp:3:7: error: use of undeclared identifier 'zebra'\n  3 | feed(zebra);\n" * 5,
         "signature": "1:zebra", "edges": ["obj/zoo.o"], "files": ["zoo.cpp"], "reproduce": "ninja obj/zoo.o"}


def sha(number, index=2):
    return hashlib.sha1(f"{number}.{index}".encode()).hexdigest()


class Builder:
    def __init__(self, port, index, history):
        self.port, self.name, self.breaks, self.history = port, f"builder-{index:03}", index % 4 > 0, history
        self.broken_at = history - 2
        self.receipt, self.uploads = "", 0
        self.start = datetime.now(timezone.utc) - timedelta(minutes=history + 1)

    def time(self, number, seconds=0):
        return (self.start + timedelta(minutes=number, seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%S.000Z")

    def commits(self, number):
        return [{"sha": sha(number, index), "author": f"Author {(number + index) % 40}", "email": "a@example.org",
                 "subject": f"[CodeGen] Change {number}.{index} of a kind that has a subject this long",
                 "committed_at": self.time(number, index - 10)} for index in range(3)]

    def is_red(self, number):
        return self.breaks and number >= self.broken_at

    def build(self, number, tick, piece):
        """The build as it stands after that tick, with `piece` bytes more in the log of its last step."""
        ended, current = tick == TICKS - 1, tick // TICKS_PER_STEP
        result = "running" if not ended else "failed" if self.is_red(number) else "passed"
        steps = [{"name": name, "result": "passed", "started_at": self.time(number, 10 * index), "exit_code": 0,
                  "finished_at": self.time(number, 10 * index + 9), "heading": f"\n=== {name} ===\n"}
                 for index, name in enumerate(STEPS[:current + 1])]
        steps[-1] |= {"result": result, "progress": {"done": tick, "total": TICKS},
                      "log": {"offset": tick % TICKS_PER_STEP * piece if number > self.history else 0, "size": piece}}
        return {"id": f"{self.name}-{number}", "number": number, "revision": sha(number), "result": result,
                "trigger": "poll", "started_at": self.time(number), "commits": self.commits(number), "steps": steps,
                "finished_at": self.time(number, 59) if ended else None,
                "digest": {"failed": True, "causes": [CAUSE]} if result == "failed" else None}

    def incidents(self, last):
        first, culprit = self.broken_at, self.commits(self.broken_at)[1]
        return [] if not self.is_red(last) else [{
            "id": "1", "step": "build", "cause": CAUSE, "verdict": "culprit", "opened_at": self.time(first, 59),
            "first_build": {"number": first}, "last_build": {"number": last}, "first_revision": sha(first),
            "culprit_commit": culprit, "suspect_commits": [culprit | {"score": 1, "reasons": ["touches zoo.cpp"]}]}]

    def upload(self, number, logs, **records):
        self.uploads += 1
        status = {"branch": "main", "commit_url": "https://git.example.org/{sha}", "polled_at": self.time(number),
                  "tip": sha(number + 1), "cursor": sha(number - 1), "waiting": self.commits(number + 1)}
        message = {"id": str(self.uploads), "follows": self.receipt, "status": status} | records
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request("POST", f"/api/v1/hub/{self.name}/upload", body(message, logs),
                           {"Authorization": "Bearer " + token_of(self.name)})
        answer = json.load(connection.getresponse())
        connection.close()
        assert answer.get("taken"), answer
        self.receipt = answer["last_upload"]

    def send_history(self):
        for first in range(1, self.history + 1, BUILDS_AT_ONCE):
            numbers = range(first, min(first + BUILDS_AT_ONCE, self.history + 1))
            self.upload(numbers[-1], PIECE[:200] * len(numbers), incidents=self.incidents(numbers[-1]),
                        builds=[self.build(number, TICKS - 1, 200) for number in numbers])

    def send_tick(self, turn):
        number, tick = self.history + 1 + turn // TICKS, turn % TICKS
        news = {} if tick < TICKS - 1 else {
            "incidents": self.incidents(number),
            "events": [{"id": str(number), "kind": "build", "build": {"number": number}}]}
        self.upload(number, PIECE, builds=[self.build(number, tick, len(PIECE))], **news)


def report_for(builders, minutes):
    """Keeps to the timetable, or catches up with it. The builders' builds end at different times."""
    turns = [0] * len(builders)
    for index, builder in enumerate(builders):
        for turns[index] in range(index % TICKS + 1):
            builder.send_tick(turns[index])
    yield
    start = time.monotonic()
    for slot in range(minutes * TICKS * len(builders)):
        index = slot % len(builders)
        time.sleep(max(0, start + slot * TICK / len(builders) - time.monotonic()))
        turns[index] += 1
        builders[index].send_tick(turns[index])


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def fetch_ms(hub, path):
    started = time.perf_counter()
    status = hub.request(path)[0]
    assert status == 200, (path, status)
    return 1000 * (time.perf_counter() - started)


def cpu_ms(hub, path, times=20):
    """A new parameter each time keeps the answer out of the hub's cache."""
    before = cpu_seconds(hub.process)
    for turn in range(times):
        fetch_ms(hub, f"{path}?turn={turn}")
    return 1000 * (cpu_seconds(hub.process) - before) / times


def lacks_something(hub, builder, number):
    log = b"".join(f"\n=== {name} ===\n".encode() + PIECE * TICKS_PER_STEP for name in STEPS)
    newest = hub.get(f"/api/v1/builders/{builder.name}/builds/{number}")
    return newest["result"] == "running" or hub.log(builder.name, number) != log


def measure(hub, builders, minutes):
    red, history = builders[1].name, builders[1].history
    pages = ["/", "/console", "/incidents", "/incidents/1", f"/commit/{sha(history - 2, 1)}", f"/{red}/",
             f"/{red}/{history}/", f"/{red}/{history + 1}/log.txt", "/tests", "/api/v1/builders", "/metrics"]
    timetable = report_for(builders, minutes)
    next(timetable)
    fleet = multiprocessing.get_context("fork").Process(target=list, args=[timetable], daemon=True)
    started, cpu_before = time.monotonic(), cpu_seconds(hub.process)
    fleet.start()
    times = {page: [] for page in pages}
    while fleet.is_alive():
        for page in pages:
            times[page].append(fetch_ms(hub, page))
            time.sleep(0.1)
    seconds = time.monotonic() - started
    print(f"{len(builders) * minutes} builds in {len(builders) * minutes * TICKS} uploads took {seconds:.0f} s "
          f"({60 * minutes} s planned); with the pages, the hub used "
          f"{(cpu_seconds(hub.process) - cpu_before) / seconds:.0%} of a core. Load average {os.getloadavg()[0]:.1f}.")
    print(f"{'page (ms)':34}{'median':>8}{'95%':>8}{'worst':>8}{'CPU':>8}")
    slow = False
    for page, each in times.items():
        high = statistics.quantiles(each, n=20)[-1]
        slow |= high > LIMIT_MS
        print(f"{page[:32]:34}{statistics.median(each):8.1f}{high:8.1f}{max(each):8.1f}{cpu_ms(hub, page):8.1f}")
    print(*(line for line in Path(f"/proc/{hub.process.pid}/status").read_text().splitlines() if "VmHWM" in line))
    incomplete = fleet.exitcode != 0 or any(lacks_something(hub, each, history + minutes) for each in builders)
    print("The hub lacks results." if incomplete else "The hub has every builder's last build and its whole log.")
    return slow or incomplete


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--builders", type=int, default=200, choices=range(2, 1001), metavar="2..1000")
    parser.add_argument("--history", type=int, default=100, choices=range(3, 10001), metavar="3..10000",
                        help="builds that each builder has sent before")
    parser.add_argument("--minutes", type=int, default=1, choices=range(1, 61), metavar="1..60")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        hub = Hub(Path(folder), [f"builder-{index:03}" for index in range(options.builders)])
        hub.start()
        try:
            builders = [Builder(hub.port, index, options.history) for index in range(options.builders)]
            for builder in builders:
                builder.send_history()
            print(f"Catching up with {options.builders * options.history} builds took the hub "
                  f"{cpu_seconds(hub.process):.1f} CPU seconds.")
            return measure(hub, builders, options.minutes)
        finally:
            hub.stop()


if __name__ == "__main__":
    sys.exit(main())
