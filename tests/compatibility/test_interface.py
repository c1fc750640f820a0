"""The released flags, JSON fields, exit codes and API are all still there. released_interface.txt lists them."""

import json
import sys
from pathlib import Path

import pytest

from tests.cli.test_deploy import KERNEL, equip
from tests.machine import Machine, program, write_tree
from tests.nights import FAIL, commit, scripted
from tests.standins import tools
from tests.standins.operators import kernel

HERE = Path(__file__).parent
PINNED = set((HERE / "released_interface.txt").read_text().splitlines())
# Their keys are the user's names, or the machine's.
TABLES = ("defines", "hosts", "cards", "set", "variables", "labels", "resources", "origins", "times")


def fields(value, path):
    kinds = {dict: "object", list: "list", str: "text", bool: "switch", type(None): "null"}
    yield f"{path} {kinds.get(type(value), 'number')}"
    if isinstance(value, list):
        yield from (line for item in value for line in fields(item, f"{path}[]"))
    elif isinstance(value, dict):
        is_table = path.rpartition(".")[2] in TABLES
        yield from (line for key, item in value.items() for line in fields(item, f"{path}.{'*' if is_table else key}"))


def declared(machine, python, before=""):
    machine.project()
    reply = machine.plain(f"{before}\n{(HERE / 'declared.py').read_text()}", command=(*python, "-c"))
    assert reply.code == 0, reply.err
    return set(reply.out.splitlines())


def answered(machine):
    """The exit code and the fields of every command that has --json."""
    found = set()

    def ask(name, line):
        reply = machine.plain(*line.split(), "--json")
        found.update([f"exit {name}: {reply.code}", *fields(reply.json, f"json {name}: ")])
        return reply

    operator = equip(machine)
    tools.install(machine.cann)
    machine.project({"main.asc": program('launch("add", "2.5"); puts("test pass!");', tools.HOOK)}, "timed")
    machine.project({"main.asc": program('launch("add", "read"); puts("test pass!");', tools.HOOK)}, "faulty")
    machine.project({"main.asc": "broken"}, "broken")
    scripted(machine, "wrong", f"{FAIL}; echo 'TsdOpen failed'")
    write_tree(machine.work, {"a.bin": b"\0\1", "b.bin": b"\0\2", "run.log": "fatal: odd\nTsdOpen failed\n"})
    commit(machine)
    for name, line in {
        "refusal": "run --mode none",
        "nothing found": "list ../home",
        "no toolchain": "run timed --cann 1.0",
        "new": "new hello",
        "list": "list timed -D WIDTH=8",
        "init": "init hello",
        "presets": "presets",
        "build": "build timed --ccache",
        "failed build": "build broken",
        "run": "run timed",
        "dry run": "run timed --dry-run",
        "failed run": "run wrong",
        "profile": "profile timed",
        "bundled profile": "profile hello --cann bundled",
        "sanitize": "sanitize faulty",
        "deploy": "deploy op",
        "ops list": "ops list",
        "test": "test timed wrong --profile",
        "second test": "test timed wrong --profile",
        "dry test": "test timed --dry-run",
        "report": "report",
        "report list": "report --list",
        "explain": "explain run.log",
        "compare": "compare a.bin b.bin --dtype int8",
        "doctor": "doctor",
        "devices": "devices",
        "env": "env",
        "cluster head": "cluster head --dry-run",
        "cluster join": "cluster join 127.0.0.1 --dry-run",
    }.items():
        ask(name, line)
    (record,) = machine.work.glob("wrong/build/*/_runs/0001/result.json")
    found.update(fields(json.loads(record.read_text()), "json result.json: "))
    (operator / KERNEL).write_text(kernel("missing"))
    found.update(fields(machine("deploy", operator).json, "json deploy: "))
    (operator / KERNEL).write_text(kernel(4))
    machine("deploy", operator)
    for name, line in {"rollback": "ops rollback", "remove": "ops remove AddCustom", "clean": "clean timed"}.items():
        ask(name, line)
    return found


def pinned(*words):
    return {line for line in PINNED if line.split()[0] in words}


ANSWERS = pinned("json", "exit")
DECLARATIONS = PINNED - ANSWERS


def test_no_flag_and_nothing_of_the_api_is_gone(host):
    assert sorted(DECLARATIONS - declared(host, [sys.executable])) == []


@pytest.mark.usefixtures("ccache")
def test_no_field_is_gone_and_no_exit_code_has_changed(bare):
    assert sorted(ANSWERS - answered(bare)) == []


@pytest.mark.parametrize(
    ("removal", "missed"),
    [
        ("from ascrun.cli import options; options.BUILDING = options.BUILDING[1:]", "flag ascrun run --mode VALUE"),
        ("import ascrun; del ascrun.Result.program_log", "attribute Result.program_log"),
    ],
)
def test_a_removal_is_noticed(host, removal, missed):
    assert missed in DECLARATIONS - declared(host, [sys.executable], removal)


@pytest.mark.usefixtures("ccache")
def test_the_list_is_what_the_released_commit_offers(tmp_path, released, released_python):
    first, second = Machine(tmp_path / "first"), Machine(tmp_path / "second")
    first.add_cann()
    second.command = released["command"]
    offered = declared(first, released_python) | answered(second)
    (tmp_path / "offered.txt").write_text("".join(f"{line}\n" for line in sorted(offered)))
    assert offered == PINNED
