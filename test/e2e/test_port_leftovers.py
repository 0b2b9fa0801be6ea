"""What the bot does about a change that it can't port."""

import json

from harness import SCRIPT_PROJECT, step
from test_port import GN, gn_file, library

NEW_TOOL = {"lib/main.cpp": "int main;\n",
            "lib/CMakeLists.txt": library("acx")["lib/CMakeLists.txt"] + "add_executable(tool main.cpp)\n"}


def start(bot):
    bot.configure('[port]\n[build]\ngenerator = "none"\n')
    bot.upstream.push(SCRIPT_PROJECT | library("acx") | {GN: gn_file("acx")})
    bot.once()


def failing_with(line):
    return {"build.sh": f"echo {json.dumps(line)}; exit 1\n"}


def test_a_leftover_is_on_the_page_of_each_build_until_a_person_has_seen_to_it(bot, upstream):
    start(bot)
    sha = upstream.push(NEW_TOOL)
    assert "1 left for a person" in step(bot.once(), "port")["reason"]
    upstream.push({"README": "words"})
    assert [leftover["source"] for leftover in bot.once()["leftovers"]] == [sha]
    upstream.push({GN: gn_file("acx") + 'executable("tool") {\n  sources = [ "main.cpp" ]\n}\n'})
    assert bot.once()["leftovers"] == []

    bot.start("serve")
    page = bot.get("/linux/2/")
    assert all(part in page for part in (sha[:12], "has a new target, tool", "lib/main.cpp", "+executable("))


def test_a_missing_file_is_put_down_to_the_leftover(bot, upstream):
    start(bot)
    sha = upstream.push(NEW_TOOL | failing_with("lib/a.cpp:1:10: fatal error: tool.h: No such file or directory"))
    assert sha[:12] in bot.once(status=1)["digest"]["causes"][0]["likely_reason"]
    assert bot.incidents()[0]["culprit"] is None


def test_a_leftover_does_not_excuse_its_commits_own_mistake(bot, upstream):
    start(bot)
    sha = upstream.push(NEW_TOOL | failing_with("tools/domain.cpp:1:7: error: expected ';' before 'int'"))
    assert bot.once(status=1)["digest"]["causes"][0]["likely_reason"] is None
    assert bot.incidents()[0]["culprit"] == sha
