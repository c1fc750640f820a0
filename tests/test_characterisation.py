"""What each kind of project gives in each mode, held against the text in tests/characterisation.

It shows what a change does to ids, folders, commands and verdicts. `make snapshots` writes the text anew.
"""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest

from tests import kinds
from tests.machine import CHECKOUT


def described(reply):
    yield f"exit {reply.code}"
    if "error" in reply.json:
        yield reply.error
    for case in reply.json.get("cases", ()):
        yield f"{case['id']} ({case['kind']}, {case['soc']}) {case['status']}: {case['reason']}"
        yield f"  in {case['build_dir']}, run {case['run_dir']}, programs {case['executables']}"
        yield from [f"  again: {case['reproduce']}"] if "reproduce" in case else []
        for stage in case["stages"]:
            yield f"  {stage['name']} in {stage['folder']}: {shlex.join(stage['command'])} -> {stage['exit_code']}"


def story(machine, path, mode):
    options = [path, "--mode", mode, "-j", 2]
    for words in (["list", *options[:3], "-v"], ["run", *options, "--dry-run"]):
        reply = machine.plain(*words)
        yield from (f"\n$ {shlex.join(map(str, words))}", f"exit {reply.code}", reply.text.rstrip())
    for words in (["run", *options], ["run", *options], ["test", *options[:3], "-j", 1]):
        yield from (f"\n$ {shlex.join(map(str, words))} --json", *described(machine(*words)))


def masked(text, machine):
    places = {
        machine.work: "WORK",
        machine.ascend: "ASCEND",
        machine.folder: "MACHINE",
        machine.env["XDG_CACHE_HOME"]: "CACHE",
        Path(sys.executable).parent: "BIN",
        CHECKOUT: "CHECKOUT",
    }
    for place, name in places.items():
        text = text.replace(str(place), name)
    for pattern, name in {
        r"[^\s(]*/bin/cmake(?= )": "cmake",
        r"BIN/python[\d.]*": "python",
        r"\d{8}-\d{6}-[0-9a-f]{6}": "RUN",
        r"(?<=[-_/])[0-9a-f]{8}([0-9a-f]{2})?\b": "DIGEST",
        r"(?<=\S) {2,}": "  ",
        rf"\b{os.uname().machine}\b": "HOST",
    }.items():
        text = re.sub(pattern, name, text)
    return text.lstrip() + "\n"


@pytest.mark.parametrize("toolchain", kinds.TOOLCHAINS)
@pytest.mark.parametrize("kind", kinds.KINDS)
def test_it_gives_what_it_gave(bare, kind, toolchain):
    kinds.equip(bare, toolchain)
    if toolchain == "bundled":
        # The build that fills the toolchain's cache is followed by one more, and which test makes it varies.
        assert bare("build", bare.project(name="first")).code == 0
    path = kinds.project(bare, kind)
    lines = []
    for mode in ("npu", "cpu", "sim"):
        if kind == "caller":
            bare("deploy", path.parent, "--mode", mode)
        lines += story(bare, path, mode)
    found, file = masked("\n".join(lines), bare), CHECKOUT / f"tests/characterisation/{kind}-{toolchain}.txt"
    if os.environ.get("ASCRUN_WRITE_SNAPSHOTS"):
        file.write_text(found)
    assert found.splitlines() == file.read_text().splitlines()
