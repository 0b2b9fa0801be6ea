"""Histories in which the easy answer names the wrong commit."""

import json

import pytest

from harness import command_test
from toy_project import PROJECT, error, harmless_commits, open_incidents, start

FEW_ROUNDS = "[investigation]\nconfirmations = 2\n"
BROKEN = {"a.c": error("a.c", "zebra")}


def culprits(bot, status=1):
    bot.upstream.push()
    bot.once(status=status)
    return [each["culprit"] for each in open_incidents(bot)]


def merge(upstream, branch, *options):
    upstream.git("merge", "-q", "--no-ff", "--no-edit", *options, branch)
    return upstream.git("rev-parse", "HEAD")


def branch_with(upstream, name, *commits):
    """Makes the commits on a new branch, returns to the old one, and returns their hashes."""
    upstream.git("checkout", "-q", "-b", name)
    hashes = [upstream.commit(files) for files in commits]
    upstream.git("checkout", "-q", "-")
    return hashes


def test_the_culprit_inside_nested_merges_is_named_with_the_outer_merge(bot, upstream):
    start(bot, FEW_ROUNDS)
    branch_with(upstream, "outer", {"one": ""})
    upstream.git("checkout", "-q", "outer")
    _, culprit, _ = branch_with(upstream, "inner", {"two": ""}, BROKEN, {"three": ""})
    merge(upstream, "inner")
    upstream.git("checkout", "-q", "main")
    harmless_commits(upstream, 2)
    outer = merge(upstream, "outer")
    harmless_commits(upstream, 1)
    assert culprits(bot) == [culprit]
    (incident,) = bot.incidents()
    assert (incident["merge"], incident["revert_command"]) == (outer, f"git revert {culprit}")


def test_whoever_pulls_the_wrong_way_round_is_not_named(bot, upstream):
    start(bot, FEW_ROUNDS)
    culprit, _ = branch_with(upstream, "local", BROKEN, {"two": ""})
    harmless_commits(upstream, 2)
    culprits(bot, status=0)
    upstream.git("checkout", "-q", "local")
    pull = merge(upstream, "main")
    assert culprits(bot) == [culprit]
    assert bot.incidents()[0]["merge"] == pull


def test_a_merge_is_named_only_when_both_parents_pass(bot, upstream):
    start(bot, command_test("t", "[ ! -e left ] || [ ! -e right ]") + FEW_ROUNDS)
    (side,) = branch_with(upstream, "side", {"left": ""})
    upstream.commit({"right": ""})
    both = merge(upstream, "side")
    assert culprits(bot) == [both]
    (incident,) = bot.incidents()
    assert (incident["merge"], incident["revert_command"]) == (None, f"git revert -m 1 {both}")
    assert ("confirm", side, "passes") in bot.probes(incident)


def test_a_merged_branch_that_cannot_be_built_leaves_only_suspects(bot, upstream):
    start(bot, FEW_ROUNDS)
    side = branch_with(upstream, "side", {"build.ninja": "nonsense\n"}, BROKEN)
    merge(upstream, "side", "--no-commit")
    both = upstream.commit({"build.ninja": PROJECT["build.ninja"]})
    assert culprits(bot) == [None]
    assert sorted(bot.incidents()[0]["suspects"]) == sorted([*side, both])


@pytest.mark.parametrize("budget", ["10m", "1ms"])
def test_whoever_adds_a_file_is_not_named_for_a_compiler_that_has_gone_bad(bot, upstream, tmp_path, budget):
    check = f"sleep 0.01; if [ -e {tmp_path}/bad ]; then {error('common.h', 'old_style')}fi\n"
    start(bot, FEW_ROUNDS + f'clean_budget = "{budget}"\n', {"cc.sh": check})
    (tmp_path / "bad").touch()
    upstream.push({"d.c": "", "build.ninja": PROJECT["build.ninja"] + "build d.o: cc d.c\n"})
    bot.once(status=None)
    assert [each["verdict"] for each in bot.incidents()] == ["machine" if budget == "10m" else "unknown"]


def test_a_new_file_with_an_error_is_its_authors_and_the_weaker_proof_is_stated(bot, upstream):
    start(bot, FEW_ROUNDS + 'clean_budget = "1ms"\n', {"cc.sh": "sleep 0.01\n" + PROJECT["cc.sh"]})
    culprit = upstream.commit({"d.c": error("d.c", "zebra"),
                               "build.ninja": PROJECT["build.ninja"] + "build d.o: cc d.c\n"})
    assert culprits(bot) == [culprit]
    assert "clean_budget" in bot.incidents()[0]["explanation"]


def test_a_break_that_a_missing_dependency_hides_is_traced_from_nothing(bot, upstream):
    start(bot, FEW_ROUNDS, {"a.c": ". ./a.h\n", "a.h": ""})
    harmless_commits(upstream, 2)
    culprit = upstream.commit({"a.h": error("a.h", "zebra")})
    harmless_commits(upstream, 2)
    assert culprits(bot, status=0) == []
    upstream.commit({"a.c": "# Reworded.\n. ./a.h\n"})
    assert culprits(bot) == [culprit]
    assert bot.query("SELECT text FROM events WHERE kind = 'hidden-break'") == [
        ("a.o seems to depend on a.h, but the build graph doesn't say so.",)]
    harmless_commits(upstream, 1)
    assert culprits(bot) == [culprit]


def test_a_full_disk_is_never_laid_on_the_commit_that_meets_it(bot, upstream):
    start(bot)
    upstream.push({"a.c": "echo 'cc: error: cannot write a.o: No space left on device'; exit 1\n"})
    for _ in range(4):
        bot.once(status=3)
    assert [each["verdict"] for each in bot.incidents()] == ["machine"]


def test_a_compile_error_that_comes_by_chance_names_nobody(bot, upstream, tmp_path):
    # The build and its reruns fail, then the parent passes and the commit fails, and then all is well.
    runs = tmp_path / "runs"
    runs.touch()
    source = f'run=$(head -1 {runs}); sed -i 1d {runs}\nif [ -n "$run" ]; then {error("a.c", "stray")}fi\n'
    start(bot, files={"a.c": source})
    runs.write_text("x\nx\nx\n\nx\n")
    upstream.push({"a.c": source + "# A comment.\n"})
    bot.once(status=1)
    assert [each["verdict"] for each in bot.incidents()] == ["flaky"]


@pytest.mark.parametrize("is_new_line", [True, False])
def test_a_commit_that_mends_one_error_is_named_for_the_next_only_if_it_brought_it(bot, upstream, is_new_line):
    start(bot, FEW_ROUNDS)
    zebra, okapi = error("a.c", "zebra", line=1), error("a.c", "okapi", line=2)
    upstream.push({"a.c": zebra + ("" if is_new_line else okapi)})
    bot.once(status=1)
    second = upstream.commit({"a.c": "# Mended.\n" + okapi})
    assert culprits(bot) == [second if is_new_line else None]
    assert [each["resolution"] for each in bot.incidents()] == [None, "replaced"]


def errors(*names):
    return {"a.c": "".join(error("a.c", name).replace("; exit 1", "") for name in names) + "exit 1\n"}


@pytest.mark.parametrize("pushes_between", [True, False])
@pytest.mark.parametrize("later, is_cleared", [(("zebra", "okapi"), True), (("zebra", "okapi", "tapir"), False)])
def test_a_commit_is_not_cleared_of_an_error_behind_anothers(bot, upstream, pushes_between, later, is_cleared):
    start(bot, FEW_ROUNDS)
    culprit = upstream.commit(errors("zebra", "okapi"))
    if pushes_between:
        culprits(bot)
    second = upstream.commit({"a.c": "# Reworded.\n" + errors(*later)["a.c"]})
    assert culprits(bot) == [culprit]
    bot.start("serve")
    assert ("<strong>Not to blame<" in bot.get(f"/commit/{second}")) == is_cleared


def test_a_commit_is_not_cleared_when_a_later_error_stands_in_front_of_its_own(bot, upstream):
    start(bot, FEW_ROUNDS)
    first = upstream.commit(errors("okapi"))
    second = upstream.commit({"a.c": "\n\n" + errors("zebra", "okapi")["a.c"]})
    assert culprits(bot) == [second]
    bot.start("serve")
    assert "<strong>Build failed<" in bot.get(f"/commit/{first}")


def test_a_break_that_is_mended_and_made_anew_in_one_push_has_a_new_culprit(bot, upstream):
    start(bot, command_test("t", "grep -q good value") + FEW_ROUNDS, {"value": "good"})
    first = upstream.commit({"value": "bad"})
    assert culprits(bot) == [first]
    mended = upstream.commit({"value": "very good"})
    second = upstream.commit({"value": "worse"})
    assert culprits(bot) == [second]
    assert (bot.incidents()[1]["resolution"], bot.incidents()[1]["fixed_revision"]) == ("fixed", mended)


def test_a_break_under_another_is_found_when_the_first_is_reverted(bot, upstream):
    start(bot, command_test("t", "[ ! -e one ] && [ ! -e two ]") + FEW_ROUNDS)
    first = upstream.commit({"one": ""})
    second = upstream.commit({"two": ""})
    harmless_commits(upstream, 2)
    assert culprits(bot) == [first]
    upstream.git("revert", "--no-edit", first)
    assert culprits(bot) == [second]
    assert bot.incidents()[1]["resolution"] == "reverted"


def test_a_break_under_two_reverted_ones_ends_the_search(bot, upstream):
    start(bot, command_test("t", "[ ! -e one ] && [ ! -e two ] && [ ! -e three ]") + FEW_ROUNDS)
    first, second, _ = (upstream.commit({name: ""}) for name in ("one", "two", "three"))
    upstream.git("revert", "--no-edit", first, second)
    assert culprits(bot) == [None]
    assert "culprit-at-tip" not in bot.events()


def test_the_revert_of_another_commit_with_the_same_subject_changes_nothing(bot, upstream):
    start(bot, command_test("t", "! grep -q bad value") + FEW_ROUNDS, {"value": "good\n"})
    culprit = upstream.commit({"value": "bad\n"}, "Update value")
    other = upstream.commit({"value": "bad\nmore\n"}, "Update value")
    assert culprits(bot) == [culprit]
    upstream.git("revert", "--no-edit", other)
    assert culprits(bot) == [culprit] and len(bot.incidents()) == 1


CTEST = '[[test]]\nname = "ctest"\ncommand = ["ctest", "--test-dir", "out", "--output-on-failure"]\n' + FEW_ROUNDS


def start_ctest(bot, scripts):
    """A CMake project with one test for each of the shell scripts, which run in that order."""
    lists = "cmake_minimum_required(VERSION 3.20)\nproject(toy NONE)\nenable_testing()\n" + "".join(
        f"add_test(NAME {name} COMMAND sh ${{CMAKE_SOURCE_DIR}}/{name}.sh)\n" for name in scripts)
    bot.configure(CTEST)
    bot.upstream.push({"CMakeLists.txt": lists} | {f"{name}.sh": script for name, script in scripts.items()})
    bot.once()


def blamed_tests(bot):
    return {each["culprit"]: sorted(test for cause in each["causes"] for test in cause["tests"])
            for each in open_incidents(bot)}


def test_one_commit_that_breaks_six_tests_in_six_ways_is_one_incident(bot, upstream):
    names = ["ant", "bee", "cat", "dog", "eel", "fox"]
    start_ctest(bot, dict.fromkeys(names, ""))
    culprit = upstream.commit({f"{name}.sh": f"echo 'error: the {name} is missing'; exit 1" for name in names})
    assert culprits(bot) == [culprit]
    assert len(bot.incidents()[0]["causes"]) == 6
    assert bot.events() == ["opened", "culprit", "culprit-at-tip"]

    upstream.commit({"ant.sh": ""})
    assert culprits(bot) == [culprit]
    (incident,) = bot.incidents()
    assert (len(incident["causes"]), [cause["tests"] for cause in incident["fixed_causes"]]) == (5, [["ant"]])


def test_two_commits_that_fail_two_tests_alike_each_get_their_own_error(bot, upstream):
    start_ctest(bot, {"ant": "", "bee": ""})
    says = "echo 'check.c:{}: main: Assertion `ok'\"'\"' failed.'; exit 1"
    commits = {upstream.commit({f"{name}.sh": says.format(line)}): [name] for name, line in (("ant", 11), ("bee", 22))}
    culprits(bot)
    assert len(bot.build()["digest"]["causes"]) == 1
    assert blamed_tests(bot) == commits
    for incident in bot.incidents():
        other = "check.c:22" if incident["cause"]["tests"] == ["ant"] else "check.c:11"
        assert other not in json.dumps(incident) and "check.c:" in incident["cause"]["excerpt"]


def test_a_new_test_over_a_standing_break_joins_that_breaks_incident(bot, upstream):
    start_ctest(bot, {"ant": "[ ! -e ../bad ]"})
    culprit = upstream.commit({"bad": ""})
    culprits(bot)
    new_test = 'add_test(NAME bee COMMAND sh -c "[ ! -e ../bad ]")\n'
    upstream.commit({"CMakeLists.txt": upstream.read("CMakeLists.txt") + new_test})
    culprits(bot)
    assert blamed_tests(bot) == {culprit: ["ant", "bee"]}


def test_a_new_test_over_a_break_that_quarantine_hides_names_nobody(bot, upstream):
    start_ctest(bot, {"ant": "[ ! -e ../bad ]"})
    bot.run("quarantine", "ant")
    upstream.commit({"bad": ""})
    new_test = 'add_test(NAME bee COMMAND sh -c "[ ! -e ../bad ]")\n'
    upstream.commit({"CMakeLists.txt": upstream.read("CMakeLists.txt") + new_test})
    assert culprits(bot) == [None]


def test_a_flake_beside_a_break_is_told_apart_from_it(bot, upstream, tmp_path):
    start_ctest(bot, {"ant": "", "bee": f"! rm {tmp_path}/flake 2>/dev/null"})
    (tmp_path / "flake").touch()
    culprit = upstream.commit({"ant.sh": "exit 1"})
    harmless_commits(upstream, 3)
    culprits(bot)
    assert blamed_tests(bot) == {culprit: ["ant"]}
    assert [each["cause"]["tests"] for each in bot.incidents() if each["verdict"] == "flaky"] == [["bee"]]


def test_a_flake_does_not_make_a_mended_break_seem_to_stand(bot, upstream, tmp_path):
    flakes = f"if rm {tmp_path}/flake 2>/dev/null; then echo 'error: too slow'; exit 1; fi\n"
    start_ctest(bot, {"ant": flakes})
    upstream.commit({"ant.sh": flakes + "echo 'error: wrong sum'; exit 1"})
    culprits(bot)
    (tmp_path / "flake").touch()
    upstream.commit({"ant.sh": flakes + "# Mended."})
    assert culprits(bot) == [] and bot.build()["flaky"]
    assert [each["resolution"] for each in bot.incidents()] == ["flaked", "fixed"]


def fails_by_fate(path):
    """A script that fails once for each line of the file."""
    return f"if [ -s {path} ]; then sed -i 1d {path}; echo 'error: too slow'; exit 1; fi\n"


def test_a_run_of_bad_luck_in_a_first_build_is_no_preexisting_break(bot, upstream, tmp_path):
    (tmp_path / "fates").write_text("\n" * 8)
    bot.configure(command_test("t", fails_by_fate(tmp_path / "fates")))
    upstream.commit(PROJECT)
    assert culprits(bot) == [] and bot.build()["flaky"]


@pytest.mark.parametrize(("flakes_at_break", "flakes_at_fix", "later_commits"), [(0, 8, 0), (0, 3, 1), (3, 1, 0)], ids=[
    "a long run of flakes", "flakes at the fix and after it", "first seen with the flake's error"])
def test_bad_luck_does_not_make_a_mended_break_seem_to_stand(bot, upstream, tmp_path, flakes_at_break, flakes_at_fix,
                                                             later_commits):
    fates = tmp_path / "fates"
    flakes = fails_by_fate(fates)
    start_ctest(bot, {"ant": flakes})
    bot.configure(CTEST.removesuffix(FEW_ROUNDS))
    fates.write_text("\n" * flakes_at_break)
    upstream.commit({"ant.sh": flakes + "echo 'error: wrong sum'; exit 1"})
    culprits(bot)
    fates.write_text("\n" * flakes_at_fix)
    upstream.commit({"ant.sh": flakes + "# Mended."})
    harmless_commits(upstream, later_commits)
    assert culprits(bot) == [] and bot.build()["flaky"]


def test_a_test_that_fails_only_after_another_is_no_flake(bot, upstream):
    start_ctest(bot, {"ant": "", "bee": "! rm lock 2>/dev/null"})
    culprit = upstream.commit({"ant.sh": "touch lock"})
    harmless_commits(upstream, 2)
    assert culprits(bot) == [culprit]


def test_a_test_that_breaks_again_in_a_red_suite_is_not_laid_on_its_first_culprit(bot, upstream):
    start_ctest(bot, {"ant": "", "bee": ""})
    standing = upstream.commit({"ant.sh": "exit 1"})
    upstream.commit({"bee.sh": "exit 1"})
    harmless_commits(upstream, 6)
    culprits(bot)
    upstream.commit({"bee.sh": ""})
    culprits(bot)
    again = upstream.commit({"bee.sh": "exit 1"})
    culprits(bot)
    assert blamed_tests(bot) == {standing: ["ant"], again: ["bee"]}


def test_quarantine_keeps_the_culprit_and_its_end_opens_the_same_incident(bot, upstream):
    start_ctest(bot, {"ant": ""})
    culprit = upstream.commit({"ant.sh": "exit 1"})
    culprits(bot)
    bot.run("quarantine", "ant")
    harmless_commits(upstream, 1)
    assert culprits(bot) == [] and bot.build()["flaky"]
    assert [(each["culprit"], each["resolution"]) for each in bot.incidents()] == [(culprit, "quarantined")]
    bot.run("quarantine", "--undo", "ant")
    harmless_commits(upstream, 1)
    assert culprits(bot) == [culprit] and len(bot.incidents()) == 1
    assert bot.events().count("culprit-at-tip") == 1


def test_what_is_stored_of_many_causes_grows_with_their_number(bot, upstream):
    script = """for word in $(seq $(cat count) | tr 0-9 a-j); do
      printf '%s\\n' "[ RUN      ] S.$word" "$word.cc:1: Failure" "Value of: $word()" "[  FAILED  ] S.$word (0 ms)"
    done; [ $(cat count) = 0 ]"""
    start(bot, command_test("t", "sh test.sh") + FEW_ROUNDS, {"test.sh": script, "count": "0"})
    culprit = upstream.commit({"count": "400"})
    assert culprits(bot) == [culprit]
    causes = bot.incidents()[0]["causes"]
    assert len(causes) == 400 and max(len(json.dumps(cause)) for cause in causes) < 1000
