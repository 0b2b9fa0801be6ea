"""deploy/nomad on a real agent. Only scripts/test-nomad runs this, in a network of its own."""

import json
import os
import socket
import subprocess

import pytest

from harness import BINARY, ENVIRONMENT, PATIENCE, ROOT, SCRIPT_PROJECT, Bot, wait_until, write_files
from hub_fleet import Hub

JOB = ROOT / "deploy/nomad/trunkwatch.nomad.hcl"
HUB_URL = "http://127.0.0.1:8080"
BUILDERS = ["linux", "linux-arm"]
AGENT = """
name                 = "only"
bind_addr            = "127.0.0.1"
disable_update_check = true
client {
  cpu_total_compute = 4000
  options = {
    "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
    "driver.allowlist"     = "raw_exec"
  }
}
consul {
  auto_advertise   = false
  server_auto_join = false
  client_auto_join = false
}
vault {
  enabled = false
}
"""
NOMAD_ENVIRONMENT = {name: value for name, value in ENVIRONMENT.items()
                     if not name.startswith(("NOMAD_", "CONSUL_", "VAULT_", "DOCKER_"))}
NOMAD_ENVIRONMENT["CHECKPOINT_DISABLE"] = "1"


def nomad(*arguments, check=True, cwd=None):
    done = subprocess.run([os.environ["NOMAD"], *map(str, arguments)], env=NOMAD_ENVIRONMENT, cwd=cwd,
                          capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done.stdout


def running(group):
    """The id of the group's allocation, once it runs."""
    def found():
        return [each["ID"] for each in json.loads(nomad("job", "allocs", "-json", "trunkwatch"))
                if (each["TaskGroup"], each["ClientStatus"]) == (group, "running")]

    (allocation,) = wait_until(found)
    return allocation


def kill_and_await_successor(group):
    killed = running(group)
    nomad("alloc", "signal", "-s", "SIGKILL", killed)
    successor = wait_until(lambda: json.loads(nomad("alloc", "status", "-json", killed))["NextAllocation"])
    wait_until(lambda: running(group) == successor)


class HubOnNomad(Hub):
    def __init__(self):
        self.address = HUB_URL

    def request(self, *arguments):
        try:
            return Bot.request(self, *arguments)
        except OSError:
            return None, {}, b""


@pytest.fixture(scope="module", autouse=True)
def agent(tmp_path_factory):
    is_shut_in = socket.if_nameindex() == [(1, "lo")] and not os.listdir("/run") and not os.listdir("/sys/fs/cgroup")
    assert is_shut_in, "run this through scripts/test-nomad"
    folder = tmp_path_factory.mktemp("agent")
    write_files(folder, {"agent.hcl": AGENT})
    with (folder / "agent.log").open("w") as log:
        process = subprocess.Popen([os.environ["NOMAD"], "agent", "-dev", "-config", folder / "agent.hcl"],
                                   env=NOMAD_ENVIRONMENT | {"TMPDIR": str(folder)}, stdout=log, stderr=log)

    def is_ready():
        assert process.poll() is None, (folder / "agent.log").read_text()
        return '"Status": "ready"' in nomad("node", "status", "-json", check=False)

    try:
        wait_until(is_ready)
        yield
    finally:
        process.terminate()
        process.wait(PATIENCE)


def test_the_example_is_valid():
    assert "successful" in nomad("job", "validate", "-var-file=example/fleet.vars.hcl", JOB, cwd=JOB.parent)


def test_a_killed_builder_is_rescheduled_and_goes_on_from_its_cursor(tmp_path, upstream):
    hold = tmp_path / "hold"
    upstream.push(SCRIPT_PROJECT | {"wait.sh": f"echo waiting; while [ -e {hold} ]; do sleep 0.1; done"})
    tables = f'[source]\nurl = "{upstream.url}"\npoll = "1s"\n[[test]]\nname = "wait"\ncommand = ["sh", "wait.sh"]\n'
    write_files(tmp_path, {f"{name}.toml": tables for name in BUILDERS} | {"hub.toml": "", "fleet.json": json.dumps({
        "builders": dict.fromkeys(BUILDERS, "only"), "hub_node": "only", "hub_url": HUB_URL, "tables": str(tmp_path),
        "state_root": str(tmp_path / "state"), "hub_state": str(tmp_path / "hub"), "binary": str(BINARY),
        "builder_user": "", "hub_user": "", "builder_cpu": 500, "builder_memory": 256})})
    nomad("var", "put", "nomad/jobs/trunkwatch/hub", "ADMIN_TOKEN=admin",
          *(f"TOKEN_{name.replace('-', '_')}=of-{name}" for name in BUILDERS))
    for name in BUILDERS:
        nomad("var", "put", f"nomad/jobs/trunkwatch/builder-{name}", f"HUB_TOKEN=of-{name}")
    nomad("job", "run", "-detach", "-var-file", tmp_path / "fleet.json", JOB)
    hub = HubOnNomad()
    for name in BUILDERS:
        assert hub.has_finished(name, 1)["result"] == "passed"
    assert hub.request("/api/v1/builders/linux/pause", "POST", {"Authorization": "Bearer admin"}, b"")[0] == 409

    hold.touch()
    pushed = [upstream.commit({"a.txt": "a"}), upstream.push({"b.txt": "b"})]
    wait_until(lambda: hub.log("linux", 2).endswith(b"waiting\n"))
    kill_and_await_successor("builder-linux")
    hold.unlink()
    again = hub.has_finished("linux", 3)
    assert [each["result"] for each in hub.builds("linux")] == ["passed", "aborted", "passed"]
    assert [commit["sha"] for commit in again["commits"]] == pushed
    assert "no work to do" in hub.log("linux", 3).decode()

    kill_and_await_successor("hub")
    tip = upstream.push({"c.txt": "c"})
    for name, number in ("linux", 4), ("linux-arm", 3):
        assert [commit["sha"] for commit in hub.has_finished(name, number)["commits"]] == [tip]
        assert [each["number"] for each in hub.builds(name)] == list(range(1, number + 1))
    nomad("job", "stop", "-detach", "trunkwatch")
