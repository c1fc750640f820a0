"""Mistakes on the command line, and odd terminals."""

import pytest

from tests.machine import program


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["sample", "--mode", "simm"], "Did you mean sim?"),
        (["sample", "--arch", "dav-2210"], "Did you mean dav-2201?"),
        (["sample", "--arch", "Ascend910B1"], "--soc Ascend910B1"),
        (["sample", "--soc", "Ascend910B9"], "Did you mean"),
        (["sample", "--soc", "910B1", "--arch", "3510"], "is dav-2201"),
        (["sample", "--preset", "nigthly"], "nightly"),
        (["sample", "--timeout", "0"], "above 0"),
        (["sample", "-j", "many"], "whole number"),
        (["sample", "-D", "X"], "no value"),
        (["sample", "--scenario", "2"], "no scenarios"),
        (["sample", "--target", "demon"], "Did you mean demo?"),
        (["sample", "--mod", "cpu"], "--mode"),
        (["sampel"], "Did you mean sample?"),
    ],
)
def test_a_mistake_exits_2_and_says_what_to_try(host, arguments, said):
    host.project()
    reply = host("build", *arguments)
    assert reply.code == 2 and said in reply.error


def test_nothing_to_run_exits_5(bare):
    assert bare("run").code == 5


def test_a_folder_of_several_projects_needs_all(host):
    host.project(name="good")
    host.project({"main.asc": "broken"}, name="bad")
    host.project({"main.asc": program('puts("test failed!");')}, name="wrong")
    assert host("run", "-m", "cpu").code == 2
    reply = host("run", "-m", "cpu", "--all")
    assert [case["status"] for case in reply.cases] == ["build-failed", "passed", "failed"] and reply.code == 1


def test_text_stays_text_in_any_locale(host):
    project = host.project(
        {"main.asc": program('puts("[/red] 结果 \\x1b]0;title\\x07\\xff"); puts("test pass!");')}, name="[b]算子"
    )
    reply = host.plain("run", project, "-m", "cpu", env={"LANG": "C", "LC_ALL": "C"})
    assert reply.code == 0 and "[/red]" in reply.out and "[b]" in reply.out and "\x1b" not in reply.out


def test_a_closed_pipe_is_no_traceback(host):
    assert host.bash(f"ascrun list {host.project()} -v | true").err == ""


def test_starting_imports_nothing_heavy(bare):
    imported = bare.plain("--version", env={"PYTHONPROFILEIMPORTTIME": 1}).err
    assert "ascrun.cli.main" in imported
    assert not [
        name for name in ("rich", "numpy", "psutil", "scikit_build_core", "ascrun.project") if f" {name}\n" in imported
    ]
