"""A Buildbot master on loopback, with its worker in the same process, which is its cheapest set-up."""

import json
import os
import socket
import subprocess
import urllib.error
import urllib.request

from harness import ENVIRONMENT, wait_until, write_files

MASTER = """from buildbot.plugins import schedulers, steps, util, worker
step = steps.ShellCommand(command=["sh", {script!r}], logEnviron=False)
BuildmasterConfig = dict(
    buildbotNetUsageData=None, protocols=dict(null={{}}), workers=[worker.LocalWorker("local")],
    builders=[util.BuilderConfig(name="linux", workernames=["local"], factory=util.BuildFactory([step]))],
    schedulers=[schedulers.ForceScheduler(name="force", builderNames=["linux"])],
    buildbotURL="{address}/", www=dict(port="tcp:{port}:interface=127.0.0.1"))
"""
# Debian has no package of the web pages, and without some the REST API doesn't start.
EMPTY_PAGES = {
    "pages/__init__.py": 'from buildbot.www.plugin import Application\nep = Application(__name__, "None")\n',
    "pages/VERSION": "1",
    "pages/static/index.html": "",
    "pages-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: pages\nVersion: 1\n",
    "pages-1.dist-info/entry_points.txt": "[buildbot.www]\nbase = pages:ep\n",
}


class Buildbot:
    list_path = "/api/v2/builders/1/builds?order=-number&limit=50"

    def __init__(self, folder, script):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.address, self.database, self.builds = f"http://127.0.0.1:{port}", folder / "state.sqlite", 0
        master = MASTER.format(script=str(script), port=port, address=self.address)
        write_files(folder, EMPTY_PAGES | {"master.cfg": master})
        options = {"cwd": folder, "env": ENVIRONMENT | {"PYTHONPATH": os.fspath(folder)}, "stdout": subprocess.DEVNULL}
        subprocess.run(["buildbot", "create-master", "-q", "."], check=True, **options)
        self.process = subprocess.Popen(["buildbot", "start", "--nodaemon"], **options)
        wait_until(lambda: self.process.poll() is not None or self.ask("/api/v2/forceschedulers", "forceschedulers"))
        assert self.process.poll() is None, (folder / "twistd.log").read_text()

    def ask(self, path, member, body=None):
        request = urllib.request.Request(self.address + path, body, {"Content-Type": "application/json"})
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
                return json.load(answer)[member]
        except urllib.error.URLError:
            return None

    def trigger(self):
        self.builds += 1
        assert self.ask("/api/v2/forceschedulers/force", "result",
                        b'{"jsonrpc": "2.0", "id": 1, "method": "force", "params": {"builderid": "1"}}')

    def has_finished(self):
        return any(each["complete"] for each in self.ask(f"/api/v2/builders/1/builds/{self.builds}", "builds") or [])

    def log_path(self):
        (step,) = self.ask(f"/api/v2/builders/1/builds/{self.builds}/steps?name=shell", "steps")
        return f"/api/v2/logs/{self.ask('/api/v2/steps/%d/logs' % step['stepid'], 'logs')[0]['logid']}/raw"
