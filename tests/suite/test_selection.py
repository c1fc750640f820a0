"""Choosing among the cases."""

import fnmatch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascrun.core.errors import UsageError
from ascrun.suite.jobs import contains
from ascrun.suite.request import parse_shard
from tests.machine import write_tree
from tests.nights import FAIL, PASS, commit, launches, scripted


def chosen(machine, *options):
    reply = machine("test", "-m", "cpu", "--dry-run", *options)
    return sorted({case["project"] for case in reply.cases}) if reply.code == 0 else reply.code


def test_by_path_name_and_tag(host):
    scripted(host, "math/add", config='tags = ["Smoke"]')
    scripted(host, "math/matmul", config='tags = ["slow"]', cases=2)
    scripted(host, "sort")
    assert chosen(host, "math") == ["math/add", "math/matmul"]
    assert chosen(host, "-k", "ADD", "-k", "s?rt") == ["math/add", "sort"]
    assert chosen(host, "-k", "mat*[cpu,dav-2201,scenario=2]") == ["math/matmul"]
    assert chosen(host, "--tag", "smoke,slow", "--exclude", "mul") == ["math/add"]
    assert chosen(host, "--exclude-tag", "slow") == ["math/add", "sort"]
    assert (chosen(host, "-k", "nothing"), chosen(host, "-k", "add", "-k", "srot")) == (5, 2)
    assert "Did you mean smoke?" in host("test", "--tag", "smok").error
    assert not launches(host) and not (host.home / ".local").exists()


def test_shards_cover_every_case_once(host):
    scripted(host, "many", cases=7)
    scripted(host, "one")
    shards = [[case["id"] for case in host("test", "-n", "--shard", f"{n}/3").cases] for n in (1, 2, 3)]
    assert sorted(name for shard in shards for name in shard) == sorted(case["id"] for case in host("test", "-n").cases)
    assert sorted(map(len, shards)) == [2, 3, 3]
    assert host("test", "--shard", "0/3").code == 2


def test_last_failed_remembers_across_partial_runs(host):
    for name, body in {"good": PASS, "bad": FAIL, "mended": FAIL}.items():
        scripted(host, name, body)
    assert chosen(host, "--last-failed") == 5
    host("test", "-m", "cpu")
    assert chosen(host, "--last-failed") == ["bad", "mended"]
    host("test", "-m", "cpu", scripted(host, "mended"))
    host("test", "-m", "cpu", "--build-only")
    reply = host("test", "-m", "cpu", "--last-failed")
    assert reply.case["project"] == "bad" and not reply.json["changes"]["missing"]


def test_changed_since_takes_what_a_change_can_reach(host):
    for name in ("alone", "base", "user"):
        scripted(host, name)
    files = {"base/shared.h": "", "user/kernel.h": '#include "../base/shared.h"', "common/util.h": "", "README.md": ""}
    write_tree(host.work, files)
    assert "--changed-since" in host("test", "--changed-since", "HEAD").error
    commit(host)
    write_tree(host.work, {"README.md": "more", "junit.xml": "", "base/build/compile_commands.json": ""})
    assert chosen(host, "--changed-since", "HEAD") == 5
    write_tree(host.work, {"alone/新 file.py": ""})
    assert chosen(host, "--changed-since", "HEAD") == ["alone"]
    (host.work / "junit.xml").unlink()
    commit(host)
    write_tree(host.work, {"base/shared.h": "// edited"})
    assert chosen(host, "--changed-since", "HEAD") == ["base", "user"]
    assert chosen(host, "--changed-since", "HEAD~1") == ["alone", "base", "user"]
    commit(host)
    (host.work / "common/util.h").unlink()
    assert chosen(host, "--changed-since", "HEAD") == ["alone", "base", "user"]
    assert chosen(host, "--changed-since", "no-such-branch") == chosen(host, "--changed-since=--all") == 2


@given(st.text("ab[]=,", max_size=12), st.text("ab[]*?", max_size=8))
def test_a_name_matches_as_a_glob_whose_brackets_are_plain(case_id, text):
    assert contains(case_id, text) == fnmatch.fnmatchcase(case_id, f"*{text.replace('[', '[[]')}*")


def test_a_name_of_many_stars_is_no_trap():
    assert not contains("a" * 200, "a*" * 120 + "b")


@given(st.text("0123/ -²", max_size=7))
def test_a_shard_is_read_or_refused(text):
    try:
        which, of = parse_shard(text)
    except UsageError:
        return
    assert 1 <= which <= of and [which, of] == [int(part) for part in text.split("/")]


@pytest.mark.parametrize("options", [["--repeat", 0], ["--junit", "."], ["--profile", "--build-only"], ["--resume"]])
def test_a_mistake_is_refused_before_anything_runs(host, options):
    scripted(host)
    assert host("test", *options).code == 2 and not launches(host)


@pytest.mark.parametrize(
    "route",
    [
        {"a/main.h": '#include "../b/tile.h"', "b/tile.h": '#include "../c/k.h"'},
        {"a/main.h": '#include "../b/tile.h"', "b/tile.h": '#include "t.inc"', "b/t.inc": '#include "../c/k.h"'},
        {"a/main.h": '#include "../common/all.h"', "common/all.h": '#include "../c/k.h"'},
        {"a/main.h": '#include "c/k.h"'},
        {"a/flags.cmake": "set(TOP ${CMAKE_CURRENT_LIST_DIR}/..)"},
        {"a/gen.py": 'sys.path.append(os.path.join(here, "..", "b"))', "b/common.py": 'open("../c/k.h")'},
        {"a/gen.py": 'open(Path(__file__).parent.parent / "c/k.h")'},
        {"a/flags.cmake": "get_filename_component(TOP ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)"},
    ],
    ids=range(8),
)
def test_changed_since_follows_includes_of_includes(host, route):
    for name in ("a", "b", "c", "other"):
        scripted(host, name)
    write_tree(host.work, {**route, "c/k.h": ""})
    commit(host)
    write_tree(host.work, {"c/k.h": "// edited"})
    assert {"a", "c"} <= set(chosen(host, "--changed-since", "HEAD")) <= {"a", "b", "c"}
