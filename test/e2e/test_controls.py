"""What an operator can do, through the API and the command line."""

import hmac
import json

import pytest

from api_description import call
from harness import SCRIPT_PROJECT, wait_until, write_files

API = "/api/v1/builders/linux"
TOKEN = "s3cret%41"
SECRET = "hook secret"
BROKEN = {"build.sh": "echo 'a.c:1:2: error: no such thing'; exit 1\n"}
ENDLESS = {"build.sh": "echo waiting; sleep 600\n"}


@pytest.fixture
def green(bot, upstream):
    """Build 1 has passed, and the daemon polls only when it is told to."""
    write_files(bot.folder, {"token": TOKEN + "\r\n", "secret": SECRET})
    bot.configure("[build]\nretry = '1h'\n", web='token_file = "token"\nwebhook_secret_file = "secret"', poll="1h")
    upstream.push(SCRIPT_PROJECT)
    bot.start()
    assert bot.finished(1)["result"] == "passed"
    return bot


def post(bot, path, status=200, **options):
    answer = call(bot, path, "POST", status, {"Authorization": "Bearer " + TOKEN}, json.dumps(options).encode())
    return answer["message" if status == 200 else "error"]


@pytest.fixture(params=["api", "command"])
def order(request, green):
    """Gives an order to the builder in one of the two ways, and returns what is said of it."""
    def by_command(action, **options):
        flags = [f"--{name}" if value is True else f"--{name}={value}" for name, value in options.items()]
        return green.run(action, *flags).stdout

    return by_command if request.param == "command" else lambda action, **options: post(
        green, f"{API}/{action}", **options)


def state(bot):
    return call(bot, API)["state"]


def test_orders_need_the_token(green):
    paths = [f"{API}/{action}" for action in ("poll", "rebuild", "cancel", "pause", "resume", "quarantine")]
    for path in paths + ["/api/v1/incidents/1/mute"]:
        call(green, path, "POST", 401)
        call(green, f"{path}?token={TOKEN}", "POST", 401, {"Cookie": "token=" + TOKEN})
        for wrong in TOKEN[:-1], TOKEN + "1", "s3cretA":
            call(green, path, "POST", 403, {"Authorization": "Bearer " + wrong})
        assert green.request(path)[0] == 405
    assert not call(green, API)["paused"]
    assert green.build()["number"] == 1


def test_without_a_token_nothing_is_allowed(bot):
    bot.start("serve")
    assert "token_file" in call(bot, f"{API}/pause", "POST", 403, {"Authorization": "Bearer "})["error"]
    call(bot, "/hooks/gitlab", "POST", 403, {"X-Gitlab-Token": "", "X-Gitlab-Event": "Push Hook"})
    assert 'method="post"' not in bot.get("/linux/")


def test_pause_poll_and_resume(green, upstream, order):
    order("pause")
    sha = upstream.push({"a": "1"})
    order("poll")
    builder = wait_until(lambda: (found := call(green, API))["waiting"] and found)
    assert (builder["waiting"][0]["sha"], builder["activity"], builder["last_build"]) == (sha, "paused", 1)
    assert "1 commit waiting" in green.get("/")
    order("resume")
    assert green.finished(2)["revision"] == sha


def test_only_a_clean_rebuild_builds_everything(green, order):
    order("rebuild")
    assert green.finished(2)["trigger"] == "rebuild"
    order("rebuild", clean=True)
    green.finished(3)
    assert ["building\n" in green.get(f"/linux/{number}/log.txt") for number in (2, 3)] == [False, True]


def test_an_old_revision_says_nothing_of_the_branch(green, upstream, order):
    broken = upstream.commit(BROKEN)
    good = upstream.push(SCRIPT_PROJECT)
    order("poll")
    green.finished(2)
    order("rebuild", revision=broken[:10])
    build = green.finished(3)
    assert (build["revision"], build["result"]) == (broken, "failed")
    assert (state(green), call(green, API)["last_good"], green.incidents()) == ("passed", good, [])
    assert "passing" in green.get("/linux/badge.svg")


def test_cancel(green, upstream, order):
    assert "Nothing is running" in order("cancel")
    upstream.push(ENDLESS)
    order("poll")
    wait_until(lambda: (build := green.build(2)) and "build" in [step["name"] for step in build["steps"]])
    assert call(green, f"{API}/builds/2")["result"] == "running"
    assert green.request(f"{API}/builds/2/log")[1]["X-Log-Complete"] == "false"
    assert "not running" in post(green, f"{API}/cancel", 409, build=1)
    assert "Cancelling build 2" in order("cancel")
    assert green.finished(2)["result"] == call(green, f"{API}/builds/2")["result"] == "aborted"
    assert state(green) == "passed"


def test_a_machine_fault_leaves_the_builder_green(green, upstream):
    upstream.push({"build.sh": "echo 'fatal error: cannot write a.o: No space left on device'; exit 1\n"})
    green.run("poll")
    assert green.finished(2)["result"] == "error"
    builder = call(green, API)
    assert (builder["state"], builder["machine_fault"]) == ("passed", True)
    assert "The machine failed, not the code" in green.get("/linux/2/")


def test_a_wrong_order_is_refused_with_its_cause(green):
    assert "clen" in post(green, f"{API}/rebuild", 400, clen=True)
    assert "neither true nor false" in post(green, f"{API}/rebuild", 400, clean="maybe")
    assert "not a revision" in post(green, f"{API}/rebuild", 400, revision="--help")
    assert "no commit" in post(green, f"{API}/rebuild", 400, revision="0123456789")
    assert "no action" in post(green, f"{API}/explode", 404)
    assert "no builder" in post(green, "/api/v1/builders/mac/poll", 404)
    call(green, f"{API}/rebuild", "POST", 400, {"Authorization": "Bearer " + TOKEN}, b"{")
    for arguments in ["rebuild", "0123456789"], ["mute", 9], ["mute", "x"], ["pause", "-b", "mac"], ["quarantine", " "]:
        assert green.run(*arguments, status=2).stderr
    assert green.build()["number"] == 1


def test_the_actions_on_an_incident(green, upstream):
    culprit = upstream.push(BROKEN)
    green.run("poll")
    wait_until(lambda: [each for each in green.incidents() if each["culprit"] == culprit])

    def incident(member):
        return call(green, "/api/v1/incidents/1")[member]

    for action, member in ("acknowledge", "acknowledged"), ("mute", "muted"):
        post(green, f"/api/v1/incidents/1/{action}")
        assert incident(member)
        green.run(action, 1, "--undo")
        assert not incident(member)
        green.run(action, 1)
        assert incident(member)
        post(green, f"/api/v1/incidents/1/un{action}")
        assert not incident(member)
    green.run("withdraw", 1)
    assert (incident("culprit"), incident("verdict"), incident("state")) == (None, "unknown", "open")
    assert "no culprit" in post(green, "/api/v1/incidents/1/withdraw", 409)


def test_quarantine(green):
    name = "LLVM :: a&b <c>.ll"
    green.run("quarantine", name)
    assert [(each["name"], each["quarantined"]) for each in call(green, f"{API}/flakes")["flakes"]] == [(name, True)]
    assert "a&amp;b &lt;c&gt;.ll" in green.get("/tests")
    post(green, f"{API}/unquarantine", test=name)
    assert call(green, f"{API}/flakes")["flakes"] == []


def test_an_order_outlasts_the_daemon(green):
    green.stop()
    assert "not running" in green.run("rebuild").stdout
    assert green.once()["number"] == 2


def github(secret, body, event="push"):
    signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
    return {"X-Hub-Signature-256": "sha256=" + signature, "X-GitHub-Event": event}


def gitlab(secret, _, event="Push Hook"):
    return {"X-Gitlab-Token": secret, "X-Gitlab-Event": event}


@pytest.mark.parametrize("forge", [github, gitlab])
def test_a_push_webhook_starts_a_poll(green, upstream, forge):
    path, body = "/hooks/" + forge.__name__, json.dumps({"commits": ["x" * 100] * 9000}).encode()
    sha = upstream.push({"a": "1"})
    call(green, path, "POST", 403, data=b"{}")
    call(green, path, "POST", 403, forge("wrong", b"{}"), b"{}")
    assert "Ignored" in call(green, path, "POST", 200, forge(SECRET, b"{}", "ping"), b"{}")["message"]
    assert call(green, API)["tip"] != sha
    call(green, path, "POST", 200, forge(SECRET, body), body)
    assert green.finished(2)["revision"] == sha
