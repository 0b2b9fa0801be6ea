"""The checkout and the build folder give what a fresh clone would."""

import os
import shutil
import subprocess

from harness import BINARY, ENVIRONMENT, PATIENCE, Upstream, command_test, results
from toy_project import PROJECT, start

NO_INVESTIGATION = "[investigation]\nenabled = false\n"
MAIN = "int main(void) { return 0; }\n"


def cmake(*lines):
    return {"CMakeLists.txt": "\n".join(("cmake_minimum_required(VERSION 3.16)", "project(p NONE)") + lines) + "\n"}


def copy_rule(output):
    return (f"add_custom_command(OUTPUT {output} COMMAND cp ${{CMAKE_SOURCE_DIR}}/source {output})\n"
            f"add_custom_target(made ALL DEPENDS {output})")


def push(bot, files, status=0, **options):
    bot.upstream.push(files)
    return bot.once(status=status, **options)


def has_worked(bot):
    return "no work to do" not in bot.run("log", "--step", "build").stdout


def install(path, script):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def test_strays_go_and_what_is_prepared_or_kept_stays(bot):
    prepare = '[[prepare]]\nname = "get"\ncommand = ["sh", "-c", "mkdir -p third/tools; echo x >> third/tools/runs"]\n'
    litter = "test ! -e litter && test ! -e third/litter && touch third/litter && mkdir litter && touch litter/x"
    bot.configure(prepare + command_test("t", litter + " && chmod 500 litter"), source='keep = ["./hand/", "*.key"]')
    assert push(bot, PROJECT | {".gitignore": "litter\n", "third/README": ""})["clean"]
    clone = bot.state / "clone"
    for name in ("hand/tool", "deep/er/a.key", "deep/stray"):
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        (clone / name).touch()
    assert not push(bot, {"notes": "x"})["clean"] and not has_worked(bot)

    bot.run("rebuild", "--clean")
    assert bot.once()["clean_reason"] == "an operator has asked for it" and has_worked(bot)
    assert (clone / "third/tools/runs").read_text() == "x\n" * 3
    assert [(clone / name).exists() for name in ("hand/tool", "deep/er/a.key", "deep/stray")] == [True, True, False]


def test_a_workspace_without_records_keeps_its_toolchain_and_outputs(bot):
    start(bot, '[[prepare]]\nname = "get"\ncommand = ["sh", "-c", "echo x >> toolchain"]\n')
    shutil.rmtree(bot.state / "workspace")
    assert not push(bot, {"notes": "x"})["clean"] and not has_worked(bot)
    assert (bot.state / "clone/toolchain").read_text() == "x\n" * 2


def test_attributes_apply_and_a_submodule_is_cleaned_and_removed(bot, upstream, tmp_path):
    library = Upstream(tmp_path / "library")
    library.push({"version": "one\n"})
    upstream.commit(PROJECT)
    upstream.git("submodule", "-q", "add", library.url, "library")
    start(bot, files={"data.txt": "one\n"})
    clone = bot.state / "clone"
    (clone / "library/stray").touch()
    push(bot, {".gitattributes": "*.txt text eol=crlf\n"})
    assert (clone / "data.txt").read_bytes() == b"one\r\n" and not has_worked(bot)
    assert sorted(os.listdir(clone / "library")) == [".git", "version"]

    upstream.git("rm", "-q", "library")
    push(bot, {".gitattributes": None, "library/own": ""})
    assert (clone / "data.txt").read_bytes() == b"one\n" and os.listdir(clone / "library") == ["own"]


def test_cmake_forgets_its_cache_and_its_files_when_an_input_changes(bot):
    def project(default, *lines):
        return cmake(f'option(FAST "" {default})', "configure_file(fast.in fast)", "configure_file(source same)",
                     "if(NOT SEEN)", 'message("configuring afresh")', 'set(SEEN 1 CACHE INTERNAL "")', "endif()",
                     *lines)

    clone = bot.state / "clone"
    push(bot, project("OFF", "configure_file(source old)", "configure_file(source ${CMAKE_SOURCE_DIR}/in-tree)") | {
        "fast.in": "@FAST@\n", "source": ""})
    written = [(clone / name).stat().st_mtime_ns for name in ("out/same", "in-tree")]
    push(bot, {"notes": "x"})
    assert "afresh" not in bot.run("log", "--step", "generate").stdout
    assert (clone / "in-tree").stat().st_mtime_ns == written[1]

    push(bot, cmake("no_such_command()"), status=1)
    push(bot, project("ON"))
    assert (clone / "out/fast").read_text() == "ON\n"
    assert not (clone / "out/old").exists() and not (clone / "in-tree").exists()
    assert (clone / "out/same").stat().st_mtime_ns == written[0]


def test_outputs_follow_the_graph_in_a_build_folder_that_is_a_link(bot, tmp_path):
    out = tmp_path / "disk"
    push(bot, cmake(copy_rule("first")) | {"source": ""})
    (bot.state / "clone/out").rename(out)
    (bot.state / "clone/out").symlink_to(out)
    push(bot, cmake(copy_rule("tool")))
    assert (out / "tool").is_file() and not (out / "first").exists()
    push(bot, cmake("add_subdirectory(tool)") | {"tool/CMakeLists.txt": copy_rule("tool")})
    assert (out / "tool/tool").is_file()
    push(bot, cmake(copy_rule("tool")) | {"tool/CMakeLists.txt": None})
    push(bot, cmake(copy_rule("tool"), "# A comment."))
    assert (out / "tool").is_file() and not has_worked(bot)

    (out / "litter").touch()
    bot.run("rebuild", "--clean")
    bot.once()
    assert (out / "tool").is_file() and not (out / "litter").exists()


def test_a_build_folder_that_is_a_mount_point_is_kept_current_and_emptied(bot, tmp_path):
    disk = tmp_path / "disk"

    def run_mounted():
        script = 'mount --bind "$1" state/clone/out && exec "$0" run --once'
        subprocess.run(["unshare", "--map-root-user", "--mount", "sh", "-c", script, BINARY, disk],
                       cwd=bot.folder, env=ENVIRONMENT, check=True, timeout=PATIENCE)

    push(bot, cmake(copy_rule("first")) | {"source": ""})
    (bot.state / "clone/out").rename(disk)
    (bot.state / "clone/out").mkdir()
    bot.upstream.push(cmake(copy_rule("tool")))
    run_mounted()
    assert (disk / "tool").is_file() and not (disk / "first").exists()

    (disk / "litter").touch()
    bot.run("rebuild", "--clean")
    run_mounted()
    assert (disk / "tool").is_file() and not (disk / "litter").exists()


def test_a_dropped_rule_leaves_no_output_but_one_that_is_checked_in(bot):
    def graph(*outputs, command="touch $out"):
        return {"build.ninja": f"rule make\n  command = {command}\n" + "".join(
            f"build {name}: make\n" for name in outputs)}

    clone = bot.state / "clone"
    push(bot, graph("a", "b", "gen/c", command="touch $out undeclared"))
    push(bot, {"notes": "x"})
    assert (clone / "undeclared").exists() and not has_worked(bot)
    push(bot, graph("a") | {"b": "checked in"})
    assert [(clone / name).exists() for name in ("a", "b", "gen/c", "undeclared")] == [True, True, False, False]


def test_an_undeclared_output_among_the_sources_goes_when_mesons_build_file_changes(bot):
    def project(*files):
        return {"meson.build": "project('zoo')\ncustom_target('a', output: 'a', build_by_default: true, "
                               f"command: ['touch', '@OUTPUT@'] + {list(files)})\n"}

    push(bot, project("../undeclared"))
    assert (bot.state / "clone/undeclared").exists()
    push(bot, project())
    assert not (bot.state / "clone/undeclared").exists()


def test_a_new_header_that_hides_another_is_compiled(bot):
    bot.configure(NO_INVESTIGATION)
    graph = ("rule cc\n  command = gcc -MD -Iinclude -c $in -o $out\n  depfile = main.d\n  deps = gcc\n"
             "build main.o: cc main.c\n")
    push(bot, {"build.ninja": graph, "main.c": '#include "name.h"\n' + MAIN, "include/name.h": ""})
    push(bot, {"name.h": "#error hidden\n"}, status=1)


def test_a_link_that_leads_to_other_files_has_them_built(bot, upstream):
    def link(name, target):
        (upstream.work / name).unlink(missing_ok=True)
        (upstream.work / name).symlink_to(target)

    def built():
        return [(bot.state / "clone" / name).read_text() for name in ("of-file", "of-folder")]

    graph = "rule copy\n  command = cat $in > $out\nbuild of-file: copy file\nbuild of-folder: copy folder/text\n"
    link("file", "a")
    link("folder", "c")
    push(bot, {"build.ninja": graph, "a": "A", "b": "B", "c/text": "C", "d/text": "D"})
    assert built() == ["A", "C"]
    link("file", "b")
    link("folder", "d")
    assert not push(bot, {"notes": "x"})["clean"]
    assert built() == ["B", "D"]
    push(bot, {"notes": "y"})
    assert not has_worked(bot)


def test_a_new_compiler_starts_the_build_from_nothing(bot, tmp_path):
    env = {"PATH": f"{tmp_path / 'first'}:{tmp_path / 'second'}:{os.environ['PATH']}"}
    install(tmp_path / "second/compiler", 'touch "$1"')
    bot.configure(command_test("t", ":", paths=["docs/"]))
    push(bot, {"build.ninja": "rule cc\n  command = env A=1 compiler $out\nbuild a.o: cc\n"}, env=env)
    assert results(push(bot, {"notes": "1"}, env=env))["test t"] == "skipped"
    for folder in ("second", "first"):
        install(tmp_path / folder / "compiler", 'echo new > "$1"')
        build = push(bot, {"notes": folder}, env=env)
        assert build["clean_reason"] == "the program compiler has changed" and has_worked(bot)
        assert results(build)["test t"] == "passed"
    assert not push(bot, {"notes": "2"}, env=env)["clean"]


def test_a_prepared_toolchain_is_known_by_its_content(bot):
    bot.configure('[[prepare]]\nname = "get"\ncommand = ["install", "-D", "packed", "tools/cc"]\n')
    push(bot, {"build.ninja": "rule cc\n  command = tools/cc $out\nbuild a.o: cc\n", "packed": '#!/bin/sh\n>"$1"\n'})
    assert not push(bot, {"notes": "x"})["clean"]
    assert push(bot, {"packed": '#!/bin/sh\ntouch "$1"\n'})["clean_reason"] == "the program tools/cc has changed"
    assert has_worked(bot)


def test_steps_have_the_plain_locale_unless_they_ask(bot):
    script = 'echo "${LC_ALL:-${LC_MESSAGES:-$LANG}}$LANGUAGE"'
    bot.configure(command_test("plain", script) + command_test("asks", script) + 'env = {LANG = "fr_FR"}\n')
    push(bot, PROJECT, env={"LANG": "de_DE", "LC_ALL": "de_DE", "LC_MESSAGES": "de_DE", "LANGUAGE": "de"})
    assert [bot.run("log", "--step", f"test {name}").stdout for name in ("plain", "asks")] == ["C.UTF-8\n", "fr_FR\n"]
