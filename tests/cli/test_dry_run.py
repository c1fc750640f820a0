"""`--dry-run` prints the commands that a real run issues, and they work when they are pasted."""

import pytest

from tests import kinds
from tests.cli.test_deploy import KERNEL, equip, verdict
from tests.cli.test_project_kinds import TREE
from tests.machine import write_tree
from tests.standins.operators import kernel


def issued(reply):
    return [
        (case["id"], stage["name"], stage["folder"], stage["command"])
        for case in reply.cases
        for stage in case["stages"]
    ]


def in_any_order(stages):
    """The preset that msopgen is yet to write gives an operator's -D values their order."""
    return [(*rest, set(command)) for *rest, command in stages]


def ready(machine, kind, toolchain):
    kinds.equip(machine, toolchain)
    path = kinds.project(machine, kind)
    if kind == "caller":
        assert machine("deploy", path.parent).code == 0
    return [path, *["--mode", "cpu", "--arch", "dav-3510"] * (kind == "leaf")]


@pytest.mark.parametrize("kind", kinds.KINDS)
def test_it_shows_what_a_run_then_does(bare, kind):
    options = ready(bare, kind, "cann")
    bare("clean", options[0])
    before = sorted(bare.work.rglob("*"))
    planned = bare("run", *options, "--dry-run")
    assert {case["status"] for case in planned.cases} == {"planned"} and sorted(bare.work.rglob("*")) == before
    real = bare("run", *options)
    assert {case["status"] for case in real.cases} == {"passed"}
    assert in_any_order(issued(planned)) == in_any_order(issued(real))
    assert kind == "operator" or issued(planned) == issued(real)
    assert issued(bare("run", *options, "--dry-run")) == issued(bare("run", *options, "--fresh"))


@pytest.mark.parametrize(("kind", "mode"), [("source", "cpu"), ("legacy", "sim"), ("operator", "npu")])
def test_a_build_shows_no_more_than_it_does(bare, kind, mode):
    options = [*ready(bare, kind, "cann"), "--mode", mode]
    real = issued(bare("build", *options))
    assert issued(bare("build", *options, "--dry-run")) == real and "run" not in [name for _, name, *_ in real]


def test_a_leaf_shows_its_libraries_among_its_targets(host):
    lists = TREE["samples/good/CMakeLists.txt"] + "add_library(zeta SHARED main.asc)\nadd_library(aid SHARED main.asc)"
    leaf = write_tree(host.work / "tree", {**TREE, "samples/good/CMakeLists.txt": lists}) / "samples/good"
    assert issued(host("build", leaf, "--dry-run")) == issued(host("build", leaf))


@pytest.mark.parametrize("kind", kinds.KINDS)
def test_it_can_be_pasted(bare, kind):
    options = ready(bare, kind, "cann")
    pasted = bare.bash(bare.plain("run", *options, "--dry-run").out)
    assert pasted.code == 0 and {"leaf": "[PASS]", "library": "\nOK"}.get(kind, "test pass") in pasted.text
    assert bare("run", *options).code == 0


def test_the_operator_template_can_be_pasted_with_the_bundled_toolchain(bare):
    options = ready(bare, "operator", "bundled")
    first = bare.plain("run", *options, "--dry-run").out
    assert "a real run also passes the values of the CMakePresets.json" in first
    pasted = bare.bash(first)
    assert pasted.code == 0 and "test pass" in pasted.out, pasted.text
    planned = bare("run", *options, "--dry-run")
    assert issued(planned) == issued(bare("run", *options))


def test_a_deploy_shows_its_callers_and_a_pasted_one_tests_the_sources_as_they_are(bare):
    folder = equip(bare, name="it's 算子")
    assert verdict(bare("deploy", folder)) == ("passed", 0)
    (folder / KERNEL).write_text(kernel(3))
    assert "answer 3" in bare.bash(bare.plain("deploy", folder, "--dry-run").out).out
    planned, real = bare("deploy", folder, "--dry-run"), bare("deploy", folder, "--fresh")
    assert issued(planned) == issued(real) and verdict(real) == ("failed", 1)
    assert len(bare("deploy", folder, "--dry-run", "--no-test").cases) == 1


def test_a_ready_package_shows_its_installer_and_callers(bare):
    folder = equip(bare)
    bare.bash(f"cp {bare('build', folder).case['package']['file']} op/ready.run")
    planned, script = bare("deploy", "op/ready.run", "-n"), bare.plain("deploy", "op/ready.run", "-n").out
    assert issued(planned) == issued(bare("deploy", "op/ready.run")) and "test pass" in bare.bash(script).out


def test_a_caller_with_no_package_says_where_a_run_would_stop(bare):
    assert "would stop here: no package has aclnn_add_custom.h" in bare.plain("run", equip(bare) / "Caller", "-n").out
