"""Remotes that hang, clocks that jump and disks that fill up in the middle of a build."""

import shutil
import signal
import socket
import subprocess

from harness import SCRIPT_PROJECT, command_test, wait_until
from test_upkeep import start_on_small_disk
from toy_project import error, start

# Shifts the wall clock, and no other, by the number of days in a file.
SHIFTED_CLOCK = """
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
int clock_gettime(clockid_t clock, struct timespec* time) {
  char days[16] = {0};
  const int status = syscall(SYS_clock_gettime, clock, time);
  if (clock != CLOCK_REALTIME) return status;
  const int file = open(DAYS, O_RDONLY | O_CLOEXEC);
  if (read(file, days, sizeof days - 1) > 0) time->tv_sec += atol(days) * 86400;
  close(file);
  return status;
}
"""


def test_a_remote_that_hangs_is_given_up_on_and_tried_again(bot, upstream):
    upstream.push(SCRIPT_PROJECT)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        real, upstream.url = upstream.url, f"git://127.0.0.1:{silent.getsockname()[1]}/project"
        bot.configure(source='silence_timeout = "1s"')
        assert bot.once(status=3) is None
        assert "timed out" in bot.incidents()[0]["headline"]

        bot.configure()
        silent.accept()[0].close()
        bot.start()
        with silent.accept()[0]:
            assert bot.request("/healthz")[0] == 200
            assert bot.stop() == 0
    upstream.url = real
    bot.configure()
    assert bot.once()["number"] == 1
    assert [each["state"] for each in bot.incidents()] == ["closed"]


def test_a_clock_that_jumps_ends_no_step_and_stops_no_build(bot, upstream, tmp_path):
    days, library = tmp_path / "days", tmp_path / "clock.so"
    subprocess.run(["gcc", "-shared", "-fPIC", f'-DDAYS="{days}"', "-o", library, "-xc", "-"],
                   input=SHIFTED_CLOCK, text=True, check=True)
    start(bot, '[build]\nenv = { LD_PRELOAD = "" }\n' + command_test("t", f"cp jump {days}; sleep 0.5"), {"jump": "0"})
    bot.start(env={"LD_PRELOAD": str(library)})
    for number, jump in enumerate(["400", "-400", "0"], 2):
        upstream.push({"jump": jump})
        build = bot.finished(number)
        assert build["result"] == "passed" and build["started_at"][:4] != build["finished_at"][:4]
    days.write_text("-800")
    culprit = upstream.push({"a.c": error("a.c", "zebra")})
    wait_until(lambda: [each["culprit"] for each in bot.incidents()] == [culprit])
    assert bot.request("/healthz")[0] == 200


def test_a_disk_that_fills_up_under_a_build_and_its_log_blames_nobody(bot, upstream, tmp_path):
    bot.configure('[build]\nretry = "100ms"\n')
    upstream.push(SCRIPT_PROJECT)
    state = start_on_small_disk(bot)
    fill = f"[ -e {tmp_path}/once ] && exit\ntouch {tmp_path}/once; mkdir ../clutter; cat /dev/zero > ../clutter/big\n"
    upstream.push({"build.sh": fill + "head -c 3000000 /dev/urandom | base64; echo x > a.o || exit 1\n"})
    wait_until(lambda: "disk is full" in bot.daemon_log() or "build 2 error" in bot.daemon_log())
    shutil.rmtree(state / "clutter")
    wait_until(lambda: bot.daemon_log().count(" passed") == 2)

    # The small disk is gone with the daemon, so the database is copied while that stands still.
    bot.process.send_signal(signal.SIGSTOP)
    shutil.copytree(state, bot.state, dirs_exist_ok=True, ignore=shutil.ignore_patterns("clone", "doorbell", "*-shm"))
    assert bot.query("PRAGMA integrity_check") == [("ok",)]
    assert bot.query("SELECT count(*) FROM builds WHERE result IN ('running', 'failed')") == [(0,)]
    assert bot.query("SELECT count(*) FROM incidents WHERE verdict != 'machine'") == [(0,)]
