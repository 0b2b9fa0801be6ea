"""`trunkwatch port` in a developer's checkout."""

import json
import subprocess

import pytest

from harness import git, trunkwatch, write_files

MIRROR = "llvm/utils/gn/secondary"
GN = f"{MIRROR}/lib/BUILD.gn"


def gn_file(names):
    return 'source_set("lib") {\n  sources = [\n' + "".join(f'    "{name}.cpp",\n' for name in names) + "  ]\n}\n"


def library(names):
    cmake = "add_library(lib\n" + "".join(f"  {name}.cpp\n" for name in names) + ")\n"
    return {"lib/CMakeLists.txt": cmake} | {f"lib/{name}.cpp": f"int {name};\n" for name in names}


@pytest.fixture
def repo(upstream):
    upstream.commit(library("acx") | {GN: gn_file("acx")})
    upstream.git("tag", "start")
    return upstream


def port(repo, *arguments, **options):
    return trunkwatch("port", *arguments, **{"cwd": repo.work} | options)


def report(repo, *arguments, **options):
    return json.loads(port(repo, "--json", *arguments, **options).stdout)


def test_prints_a_patch_that_git_applies_and_changes_nothing(repo):
    repo.commit(library("abcx"))
    patch = port(repo, "start..HEAD", cwd=repo.work / "lib").stdout
    assert repo.git("status", "--porcelain") == ""
    git(repo.work, "apply", input=patch)
    assert repo.read(GN) == gn_file("abcx")


def test_writing_twice_equals_writing_once_and_keeps_own_edits(repo):
    repo.commit(library("abcx"))
    write_files(repo.work, {GN: "# Mine.\n" + gn_file("acx")})
    for said in ("Edited 1 file", "Nothing to port"):
        assert said in port(repo, "--write", "start..HEAD").stderr
        assert repo.read(GN) == "# Mine.\n" + gn_file("abcx")


def test_commits_one_port_for_each_commit_in_history_order(repo):
    first = repo.commit(library("acxz"))
    repo.commit({"README": "words"})
    second = repo.commit(library("abxz") | {"lib/c.cpp": None})
    ports = report(repo, "--commit", "start..HEAD")["ports"]
    assert [each["source"] for each in ports] == [first, second]
    assert repo.git("rev-list", "--reverse", f"{second}..").split() == [each["commit"] for each in ports]
    assert repo.git("log", "-1", "--format=%s") == f"[gn build] Port {second[:12]}"
    assert (repo.read(GN), repo.git("status", "--porcelain")) == (gn_file("abxz"), "")
    assert report(repo, "--commit", "start..HEAD")["ports"] == []


def test_committing_never_overwrites_uncommitted_edits(repo):
    head = repo.commit(library("abcx"))
    write_files(repo.work, {GN: "# Mine.\n"})
    assert "nothing was changed" in port(repo, "--commit", "start..HEAD", status=2).stderr
    assert (repo.read(GN), repo.git("rev-parse", "HEAD")) == ("# Mine.\n", head)


def test_a_commit_and_its_revert_cancel(repo):
    repo.commit(library("abx") | {"lib/c.cpp": None})
    repo.git("revert", "--no-edit", "HEAD")
    assert report(repo, "start..HEAD") == {"ports": [], "leftovers": [], "diff": ""}


def test_a_file_that_is_added_and_then_renamed_arrives_under_its_last_name(repo):
    repo.commit(library("abcx"))
    repo.commit(library("acdx") | {"lib/b.cpp": None})
    port(repo, "--write", "start..HEAD")
    assert repo.read(GN) == gn_file("acdx")


def test_what_a_person_has_taken_out_again_stays_out(repo):
    repo.commit(library("abcx") | {GN: gn_file("abcx")})
    repo.commit({GN: gn_file("acx")}, "GN can do without b.cpp")
    assert report(repo, "start..HEAD")["ports"] == []


def test_ports_both_sides_of_a_merge(repo):
    repo.git("checkout", "-q", "-b", "side")
    repo.commit(library("acxz"))
    repo.git("checkout", "-q", "main")
    repo.commit(library("abcx"))
    repo.git("merge", "-q", "--no-edit", "side")
    port(repo, "--write", "start..HEAD")
    assert repo.read(GN) == gn_file("abcxz")


def test_without_a_range_it_ports_all_that_is_not_pushed(repo):
    repo.git("push", "-q", "-u", "origin", "main")
    repo.commit(library("abcx"))
    write_files(repo.work, library("abcxz"))
    port(repo, "--write")
    assert repo.read(GN) == gn_file("abcxz")


def test_a_leftover_names_commit_and_files_and_its_suggestion_settles_it(repo):
    repo.commit({"tool/CMakeLists.txt": "add_executable(tool main.cpp)\ntarget_link_libraries(tool lib)\n",
                 "tool/main.cpp": "", "CMakeLists.txt": "add_subdirectory(tool)\n"} | library("abcx"))
    repo.commit({"tool/CMakeLists.txt": None, "tool/main.cpp": None, "CMakeLists.txt": ""})
    assert report(repo, "start..HEAD")["leftovers"] == []

    repo.git("revert", "--no-edit", "HEAD")
    sha = repo.git("rev-parse", "HEAD")
    done = port(repo, "HEAD", status=1)
    assert done.stdout == ""
    assert all(part in done.stderr for part in (sha[:12], "tool/main.cpp", f"{MIRROR}/tool/BUILD.gn"))
    (leftover,) = report(repo, "HEAD", status=1)["leftovers"]
    git(repo.work, "apply", input=leftover["suggestion"])
    assert 'deps = [ "//lib" ]' in repo.read(f"{MIRROR}/tool/BUILD.gn")
    subprocess.run(["gn", "format", "--dry-run", f"{MIRROR}/tool/BUILD.gn"], cwd=repo.work, check=True)
    assert report(repo, sha)["leftovers"] == []


def test_check_lists_the_drift_that_there_is_now(repo):
    assert port(repo, "--check").stdout == ""
    write_files(repo.work, library("abx") | {GN: gn_file("acxy")})
    assert port(repo, "--check", status=1).stdout.splitlines() == [
        f"lib/CMakeLists.txt lists b.cpp, but {GN} doesn't.",
        f"{GN} lists c.cpp, but lib/CMakeLists.txt doesn't.",
        f"{GN} lists y.cpp, which the tree doesn't have."]


@pytest.mark.parametrize("root, files, arguments", [
    ("", {".gn": ""}, []),
    ("", {}, ["--gn-root", "."]),
    ("build/gn/", {".gn": 'secondary_source = "//build/gn/"\n'}, []),
    ("build/gn/", {}, ["--gn-root", "build/gn/"]),
    ("build/gn/", {"trunkwatch.toml": '[port]\ngn_root = "build/gn"\n'}, []),
])
def test_finds_the_mirror_or_is_told(upstream, root, files, arguments):
    upstream.commit(library("ac") | files | {f"{root}lib/BUILD.gn": gn_file("ac")})
    upstream.commit(library("abc"))
    port(upstream, "--write", *arguments, "HEAD~1..HEAD")
    assert upstream.read(f"{root}lib/BUILD.gn") == gn_file("abc")


def test_writes_through_no_link(repo, tmp_path):
    write_files(tmp_path, {"outside.gn": gn_file("acx")})
    (repo.work / GN).unlink()
    (repo.work / GN).symlink_to(tmp_path / "outside.gn")
    repo.commit(library("abcx"))
    port(repo, "--write", "start..HEAD")
    assert (tmp_path / "outside.gn").read_text() == gn_file("acx")


def test_a_wrong_call_names_the_cause(repo, tmp_path):
    repo.commit(library("abcx"))
    for arguments, cause in [(["nowhere..HEAD"], "names no commit"), (["HEAD..start"], "runs backwards"),
                             (["start...HEAD"], "two dots"), (["--check", "--write"], "--check"),
                             (["--gn-root", "../away"], "has no folder")]:
        assert cause in port(repo, *arguments, status=2).stderr
    assert "repository" in port(repo, cwd=tmp_path, status=2).stderr
    repo.git("checkout", "-q", "start")
    assert "not in the branch" in port(repo, "--write", "start..main", status=2).stderr
    assert '+    "b.cpp",' in port(repo, "start..main").stdout
