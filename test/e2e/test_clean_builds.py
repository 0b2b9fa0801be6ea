"""The periodic build from nothing."""

from harness import command_test, results, wait_for_file, wait_until
from toy_project import PROJECT, start

NO_INVESTIGATION = "[investigation]\nenabled = false\n"


def every(interval):
    return f'[build]\nclean_every = "{interval}"\n'


def make_due(bot):
    (bot.state / "workspace/clean-at").write_text("2000-01-01T00:00:00Z")


def gated_project(folder, second="true"):
    """In a build without the cache, the second edge waits for a gate. Each edge notes its runs there."""
    return {"build.ninja": "rule run\n  command = sh edge.sh $out && touch $out\nbuild one: run\nbuild two: run one\n",
            "edge.sh": f'test "$CCACHE_DISABLE" || exit 0\necho "made $1 of $(cat notes)" | tee -a {folder}/runs\n'
                       f'test $1 = one || {{ {wait_for_file(folder / "gate")}; {second}; }}\n', "notes": "old"}


def runs(folder):
    return (folder / "runs").read_text().splitlines() if (folder / "runs").exists() else []


def test_it_comes_when_due_without_a_cache_and_runs_every_suite(bot):
    suite = command_test("t", 'echo "$CCACHE_DISABLE $(cat kept) $(git describe --tags)"', paths=["docs/"])
    bot.upstream.commit(PROJECT)
    bot.upstream.git("tag", "v1")
    bot.upstream.git("push", "-q", "origin", "v1")
    start(bot, suite + every("1h"))
    assert bot.once()["number"] == 1
    (bot.state / "clone/kept").write_text("by hand")
    bot.configure(suite + every("0s"), source='keep = ["kept"]')
    make_due(bot)
    assert bot.once()["number"] == 1

    bot.configure(suite + every("1h"), source='keep = ["kept"]')
    build = bot.once()
    assert (build["number"], build["trigger"], build["clean"], build["result"]) == (2, "clean", True, "passed")
    assert "[3/3]" in bot.run("log", "--step", "build").stdout
    assert bot.run("log", "--step", "test t").stdout.startswith("1 by hand v1-")
    assert not (bot.state / "clean").exists() and bot.once()["number"] == 2

    make_due(bot)
    bot.run("rebuild", "--clean")
    assert bot.once()["number"] == bot.once()["number"] == 3


def test_a_build_from_nothing_that_the_machine_has_failed_does_not_stand_for_it(bot, tmp_path):
    full = f"[ ! -e {tmp_path}/full ] || {{ echo 'cc: error: cannot write a.o: No space left on device'; exit 1; }}\n"
    start(bot, files={"a.c": full})
    counted_from = (bot.state / "workspace/clean-at").read_text()
    (tmp_path / "full").touch()
    bot.run("rebuild", "--clean")
    assert bot.once(status=3)["clean"]
    assert (bot.state / "workspace/clean-at").read_text() == counted_from


def test_it_shows_what_incremental_builds_hide(bot):
    graph = "rule check\n  command = sh unlisted.sh && touch $out\nbuild checked: check\n"
    start(bot, NO_INVESTIGATION, {"build.ninja": graph, "unlisted.sh": ""})
    bot.upstream.push({"unlisted.sh": "echo 'a.c:1:1: error: hidden'; exit 1\n"})
    bot.once()
    make_due(bot)
    assert "hidden" in bot.once(status=1)["digest"]["causes"][0]["headline"]
    assert [each["state"] for each in bot.incidents()] == ["open"]


def test_it_gives_way_and_goes_on_at_its_own_revision(bot, tmp_path):
    revision = start(bot, NO_INVESTIGATION + command_test("t", ":"),
                     gated_project(tmp_path, "echo 'a.c:1:1: error: late'; exit 1"))
    make_due(bot)
    bot.start()
    wait_until(lambda: len(runs(tmp_path)) == 2)
    tip = bot.upstream.push({"notes": "new"})
    assert (bot.finished(2)["revision"], bot.build(2)["result"]) == (tip, "passed")
    wait_until(lambda: len(runs(tmp_path)) == 3)
    assert bot.stop() == 0 and bot.build()["number"] == 2

    (tmp_path / "gate").touch()
    build = bot.once(status=1)
    assert (build["number"], build["revision"], build["trigger"]) == (3, revision, "clean, overtaken")
    assert runs(tmp_path) == ["made one of old"] + ["made two of old"] * 3
    assert results(build) == {"pull": "passed", "build": "failed", "analyze": "skipped", "test t": "skipped"}
    log = bot.run("log", "--step", "build").stdout
    assert "made one" in log and log.index("made one") < build["digest"]["causes"][0]["log_offset"]
    assert bot.query("SELECT cursor FROM builders") == [(tip,)]
    assert bot.query("SELECT DISTINCT revision FROM passes WHERE current") == [(tip,)]


def test_a_builder_that_is_never_idle_still_gets_one(bot):
    start(bot)
    bot.upstream.push({"notes": "x"})
    bot.once()
    for ancestor in ("HEAD", "HEAD~1"):
        for length in range(10, 14):
            bot.run("rebuild", bot.upstream.git("rev-parse", ancestor)[:length])
    make_due(bot)
    bot.start()
    bot.finished(11)
    assert bot.query("SELECT number FROM builds WHERE trigger = 'clean'") == [(8,)]
