"""A hub with real builders."""

import re
import shutil
import signal
import subprocess

import pytest

from alert_servers import AUTHOR, ERROR, OWNER, MailServer, failing
from harness import BINARY, SCRIPT_PROJECT, wait_until, write_files
from hub_fleet import ADMIN, Fleet, assert_same_history, token_of

QUICK_ALERTS = '[alerts]\ngather = "100ms"\n'


@pytest.fixture
def fleet(tmp_path, upstream):
    made = Fleet(tmp_path, upstream)
    upstream.push(SCRIPT_PROJECT, "Begin", "First <first@example.org>")
    yield made
    made.close()


@pytest.fixture
def mail():
    with MailServer() as made:
        yield made


def failing_but_on(name):
    files = failing()
    return files | {"build.sh": f'[ "$BUILDER" = {name} ] && exit 0\n' + files["build.sh"]}


def titled(mails, title):
    return [each for each in mails if f"] {title}" in each["Subject"]]


def test_three_builders_through_a_shared_break_an_outage_and_a_wrong_token(fleet, upstream, mail):
    hub, *builders = fleet.make("linux", "mac", "win", toml=QUICK_ALERTS + mail.toml())
    linux, mac, win = builders
    for builder in builders:
        builder.start()
    for builder in builders:
        assert hub.has_finished(builder.name, 1)["result"] == "passed"

    # One commit of three breaks two of the builders.
    upstream.commit({"a.txt": "a"}, "Innocent before", "Bo <bo@example.org>")
    culprit = upstream.commit(failing_but_on("win"), "Feed the zebra")
    upstream.push({"b.txt": "b"}, "Innocent after", "Cy <cy@example.org>")
    wait_until(lambda: [each["culprit"] for each in hub.incidents()] == [culprit, culprit])
    wait_until(lambda: mail.to(AUTHOR) and titled(mail.to(OWNER), "Broken by"))
    for message in mail.to(AUTHOR)[0], titled(mail.to(OWNER), "Broken by")[0]:
        assert culprit[:12] in message["Subject"] and ERROR in message["Subject"]
        assert "Fails on: linux, mac\n" in message.text and "Passes on: win\n" in message.text
    for incident in hub.incidents():
        whole = hub.get(f"/api/v1/incidents/{incident['id']}")
        assert [(each["builder"], each["state"]) for each in whole["places"]] == [
            ("linux", "fails"), ("mac", "fails"), ("win", "passes")]
        own = {"linux": linux, "mac": mac}[incident["builder"]].get("/api/v1/incidents/1")
        assert [probe | {"id": 0} for probe in whole["probes"]] == [probe | {"id": 0} for probe in own["probes"]]
        assert ERROR in hub.get(f"/incidents/{incident['id']}/probes/1/log.txt")

    shown_together = hub.get("/").split('id="causes"')[1].split("</section>")[0]
    assert all(part in shown_together for part in ("linux, mac", "passes on win", "Feed the zebra"))
    assert hub.get("/incidents").count('class="headline"') == 1
    assert re.findall(r'(\w+)</a> <span class="muted">(\w+)', hub.get("/incidents/1").split('id="places"')[1])[:3] == [
        ("linux", "Fails"), ("mac", "Fails"), ("win", "Passes")]

    # The hub dies. The builders go on, and one of them is restarted with another's token.
    hub.stop(signal.SIGKILL)
    upstream.push({"c.txt": "c"}, "Still red", "Di <di@example.org>")
    assert [builder.finished(3)["result"] for builder in builders] == ["failed", "failed", "passed"]
    win.stop()
    win.configure(token=token_of("linux"))
    win.start()
    upstream.push(SCRIPT_PROJECT, "Mend it", "Ed <ed@example.org>")
    assert [builder.finished(4)["result"] for builder in builders] == ["passed"] * 3
    assert linux.daemon_log().count("cannot reach the hub") in (1, 2)

    hub.start()
    assert_same_history(hub, linux)
    assert_same_history(hub, mac)
    wait_until(lambda: "the token is wrong" in win.daemon_log())
    assert 'a [[builder]] named "win"' in win.run("check", status=1).stdout
    assert len(hub.builds("win")) == 2

    win.configure()
    win.process.send_signal(signal.SIGHUP)
    assert_same_history(hub, win)
    assert "has its builds up to 4" in win.run("check").stdout
    wait_until(lambda: len(titled(mail.mails, "Fixed")) >= 2)
    assert [each["state"] for each in hub.incidents()] == ["closed", "closed"]
    assert hub.stop() == 0

    broken, fixed = mail.to(AUTHOR)
    assert "Fixed on: linux, mac\n" in fixed.text and fixed["In-Reply-To"] == broken["Message-ID"]
    assert [len(titled(mail.to(OWNER), title)) for title in ("Broken by", "Fixed")] == [1, 1]
    assert len(titled(mail.to(OWNER), "Broken:")) <= 1
    assert set(mail.tries) == {AUTHOR, OWNER}


def test_a_log_is_live_on_the_hub_and_a_stop_is_reported(fleet, upstream, tmp_path):
    hub, linux = fleet.make("linux")
    go = tmp_path / "go"
    wait = f"printf 'first \\377\\n'; until [ -e {go} ]; do sleep 0.1; done; echo second; sleep 600"
    upstream.push({"wait.sh": wait})
    linux.configure('[[test]]\nname = "wait"\ncommand = ["sh", "wait.sh"]\n')
    linux.start()
    early = wait_until(lambda: (log := hub.log("linux", 1)).endswith(b"first \xff\n") and log)
    assert hub.status("linux")["activity"] == "building"
    go.touch()
    wait_until(lambda: hub.request(f"/api/v1/builders/linux/builds/1/log?offset={len(early)}")[2] == b"second\n")
    assert linux.stop() == 0
    assert hub.builds("linux")[0]["result"] == "aborted"
    assert_same_history(hub, linux)


def test_a_silent_builder_is_offline_and_the_owners_hear_once(fleet, mail):
    hub, linux = fleet.make("linux", toml=QUICK_ALERTS + mail.toml(), offline_after="3s")
    assert (hub.status("linux")["activity"], hub.status("linux")["heard_at"]) == ("offline", None)
    wait_until(lambda: mail.mails)
    linux.start()
    hub.has_finished("linux", 1)
    heard = {hub.status("linux")["heard_at"]}
    wait_until(lambda: heard.add(hub.status("linux")["heard_at"]) or len(heard) > 6)
    assert hub.status("linux")["activity"] == "idle" and "Offline" not in hub.get("/")

    linux.stop(signal.SIGKILL)
    wait_until(lambda: len(mail.mails) == 3)
    assert hub.status("linux")["activity"] == "offline" and "Offline" in hub.get("/")
    assert 'trunkwatch_builder_offline{builder="linux"} 1' in hub.get("/metrics")
    hub.stop()
    hub.start()
    assert hub.status("linux")["activity"] == "offline"
    linux.once()
    wait_until(lambda: len(mail.mails) >= 4)
    assert [each["Subject"].split(":")[0] for each in mail.mails[:4]] == ["[linux] Offline", "[linux] Online"] * 2
    assert "never reported" in mail.mails[0]["Subject"] and set(mail.tries) == {OWNER}


def test_a_wiped_builder_goes_on_above_the_hubs_numbers(fleet, upstream):
    hub, linux = fleet.make("linux")
    first = linux.once()
    upstream.push(failing())
    second = linux.once(status=1)
    shutil.rmtree(linux.state)
    upstream.push(SCRIPT_PROJECT)
    third = linux.once()
    assert [(each["number"], each["id"]) for each in hub.builds("linux")] == [
        (1, first["id"]), (2, second["id"]), (3, third["id"])]
    assert third["number"] == 3
    (incident,) = hub.incidents()
    assert incident["state"] == "closed" and "lost its record" in incident["explanation"]


def test_a_restored_hub_gets_what_it_has_lost_but_repeats_no_alert(fleet, upstream, mail, tmp_path):
    hub, linux = fleet.make("linux", toml=QUICK_ALERTS + mail.toml())
    linux.once()
    hub.run("backup", tmp_path / "hub.db")
    upstream.push(failing())
    linux.once(status=1)
    wait_until(lambda: mail.to(AUTHOR))
    upstream.push(SCRIPT_PROJECT)
    linux.once()
    wait_until(lambda: len(titled(mail.mails, "Fixed")) == 2)
    told = len(mail.mails)

    hub.stop()
    hub.run("restore", tmp_path / "hub.db")
    hub.start()
    assert len(hub.builds("linux")) == 1
    linux.once()
    assert_same_history(hub, linux)
    assert [each["state"] for each in hub.incidents()] == ["closed"]

    upstream.push(failing("b.cpp:1:1: error: another"), author="Bo <bo@example.org>")
    linux.once(status=1)
    wait_until(lambda: mail.to("bo@example.org"))
    assert all("another" in each["Subject"] for each in mail.mails[told:])


def test_an_operator_withdraws_a_culprit_everywhere_on_the_hub(fleet, upstream, mail):
    hub, *builders = fleet.make("linux", "mac", toml=QUICK_ALERTS + mail.toml())
    for builder in builders:
        builder.once()
    upstream.push(failing())
    for builder in builders:
        builder.once(status=1)
    wait_until(lambda: mail.to(AUTHOR))
    assert "Withdraw the culprit" in hub.get("/incidents/2")
    assert hub.request("/api/v1/incidents/2/withdraw", "POST", ADMIN, b"")[0] == 200
    wait_until(lambda: len(mail.to(AUTHOR)) == 2)
    assert "Culprit withdrawn" in mail.to(AUTHOR)[1]["Subject"]

    upstream.push({"c.txt": "c"})
    builders[0].once(status=1)
    assert sorted((each["last_build"], each["culprit"]) for each in hub.incidents()) == [(2, None), (3, None)]
    assert hub.request("/api/v1/builders/linux/pause", "POST", ADMIN, b"")[0] == 409


def test_a_machine_with_the_old_bot_reports_through_import(fleet, tmp_path):
    hub, linux = fleet.make("linux")
    linux.once()
    (tmp_path / "drop").mkdir()
    with subprocess.Popen([BINARY, "import", "--watch", tmp_path / "drop"], cwd=hub.folder) as watcher:
        try:
            write_files(tmp_path / "drop/win", {
                "7.txt": "INFO:2026-01-02T03:04:05Z:root:pulling...\nHEAD is now at 4f1c2ab9d03e Feed the zebra\n"
                         f"INFO:2026-01-02T03:04:09Z:root:building\nsrc/zoo.cpp:3:7: error: {ERROR}\n",
                "7.meta.json": '{"elapsed_s": 420, "exit_code": 1}'})
            assert ERROR in hub.has_finished("win", 7)["digest"]["causes"][0]["headline"]
        finally:
            watcher.terminate()
    assert [(each["name"], each["state"], each["activity"]) for each in hub.get("/api/v1/builders")["builders"]] == [
        ("linux", "passed", "idle"), ("win", "failed", "idle")]
    assert "another trunkwatch is already running" in hub.run("serve", status=2).stderr
