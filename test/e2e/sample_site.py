"""A daemon with a history of real builds, for the tests of the pages and the API.

Run as a program, it prints one line of JSON about itself and serves until its input ends.
"""

import json
import sys
import tempfile
from pathlib import Path

from harness import ROOT, Bot, Upstream, write_files

sys.path.insert(0, str(ROOT / "scripts"))
import sample_project  # noqa: E402

TOKEN = "open-sesame"
ADA = "Ada Author <ada@example.org>"
BEN = "Ben Okafor <ben@example.org>"
CHEN = "Chen Yü <chen@example.org>"
MARKUP = "<img src=x onerror=\"alert('x')\">"

# The files of the folder that it is given make it flake once, or show what is appended to one until cancelled.
SMOKE = """if [ -e "$1/hold" ]; then exec tail -n +1 -f "$1/hold"; fi
seq -f 'request %g answered' 1500
if [ -e "$1/flake" ]; then rm "$1/flake"; echo 'error: the test server hung up'; exit 1; fi
"""


class Site(Bot):
    """Builds 1 and 2 pass, 2 with a port; 3 doesn't compile; 4 fixes that and flakes; 5 fails a lit test."""

    def __init__(self, folder):
        super().__init__(folder / "bot", Upstream(folder / "upstream"))
        write_files(self.folder, {"token": TOKEN})
        smoke = json.dumps(["sh", "smoke.sh", str(self.folder)])
        self.configure(f'{sample_project.bot_tables()}[[test]]\nname = "smoke"\ncommand = {smoke}\n'
                       "[investigation]\nconfirmations = 1\n",
                       source='commit_url = "https://git.example.org/commit/{sha}"',
                       web='token_file = "token"', poll="1h", search=True)
        self.commits = {}
        self.make_history()

    def make_history(self):
        commit, push, source = self.upstream.commit, self.upstream.push, sample_project.function_source
        push(sample_project.project_files() | {"smoke.sh": SMOKE}, "Start the project", ADA)
        self.once()
        self.commits["ported"] = push(sample_project.with_function("shapes", ["area", "perimeter", "volume"]),
                                      "[shapes] Add volume()", CHEN)
        self.once()
        self.commits["markup"] = commit({"README.md": "Markup stays text.\n"}, f"[docs] Explain {MARKUP}", ADA)
        self.commits["uncompilable"] = push({"lib/shapes/area.cpp": source("shapes", "area", "scale(size)")},
                                            "[shapes] Tidy up area()", CHEN)
        self.once(status=1)
        write_files(self.folder, {"flake": ""})
        self.commits["fix"] = push({"lib/shapes/area.cpp": source("shapes", "area")}, "[shapes] Fix the build", CHEN)
        self.once(status=None)
        self.commits["innocent"] = commit({"README.md": "Words and shapes.\n"}, "[docs] Describe the tools", ADA)
        self.commits["culprit"] = commit({"lib/words/vowels.cpp": source("words", "vowels", "scaled(size) + 1")},
                                         "[words] Count y as a vowel", BEN)
        push({"lib/core/NOTES": "Sizes are doubled.\n"}, "[core] Note how sizes are scaled", CHEN)
        self.once(status=1)


def main():
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder))
        try:
            site.start()
            print(json.dumps({"address": site.address, "folder": str(site.folder), "token": TOKEN,
                              "commits": site.commits, "markup": MARKUP}), flush=True)
            sys.stdin.read()
        finally:
            site.stop()


if __name__ == "__main__":
    main()
