"""Suites for tests: projects whose cases are shell scripts, so that hundreds of them take seconds."""

import json
import shlex
import subprocess
from pathlib import Path

import psutil

from tests.machine import write_tree

PASS = "echo 'test pass!'"
FAIL = "echo 'test failed!'"
CRASH = "kill -SEGV $$"
HANG = "sleep 600"
CARD_FAULT = "{ echo 'aclrtSynchronizeStream failed, error code is 507054'; exit 1; }"

# A folder for each card is its own witness: mkdir fails if another program is on that card.
_SCRIPT = """\
cards=$ASCEND_RT_VISIBLE_DEVICES
notes={notes}
echo "{name} $1 $cards" >> "$notes/launches"
IFS=,
enter() {{ for card in $cards; do mkdir "$notes/on-$card" || echo "$card" >> "$notes/shared"; done; }}
leave() {{ for card in $cards; do rmdir "$notes/on-$card"; done; }}
await() {{ until [ -e "$notes/$1" ]; do sleep 0.02; done; }}
{body}
"""


def scripted(machine, name="suite", body=PASS, cases=0, config="", commands=""):
    """`body` sees its scenario as $1, and `$notes` is the machine's own folder."""
    scenarios = f"[scenarios]\nvalues = {list(range(1, cases + 1))}\n" if cases else ""
    toml = f'{config}\n{scenarios}[commands]\nrun = "sh {{source}}/case.sh {{scenario}}"\n{commands}\n'
    script = _SCRIPT.format(notes=shlex.quote(str(machine.folder)), name=name, body=body)
    return write_tree(machine.work / name, {"ascrun.toml": toml, "case.sh": script})


def launches(machine):
    """The words of each: project, scenario if any, cards if any."""
    file = machine.folder / "launches"
    return [tuple(line.split()) for line in file.read_text().splitlines()] if file.exists() else []


def statuses(reply):
    return {
        case["id"].replace("npu,dav-2201,", "").replace("[npu,dav-2201]", ""): case["status"] for case in reply.cases
    }


def by_project(reply):
    return {case["project"]: case for case in reply.cases}


def run_folders(machine):
    return sorted(path.parent for path in machine.home.glob(".local/state/ascrun/results/*/2*/run.json"))


def journal(folder):
    file = Path(folder) / "results.jsonl"
    lines = file.read_text().splitlines() if file.exists() else []
    return [json.loads(line) for line in lines if line.endswith("}")]


def left_running(machine):
    mine = []
    for process in psutil.process_iter(["cwd", "status", "cmdline"]):
        if str(process.info["cwd"]).startswith(f"{machine.folder}/") and process.info["status"] != "zombie":
            mine.append(process.info["cmdline"])
    return mine


def git(machine, *words):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    subprocess.run(["git", *identity, *words], cwd=machine.work, env=machine.env, check=True, capture_output=True)


def commit(machine, message="change"):
    git(machine, "init", "-q")
    git(machine, "add", "-A")
    git(machine, "commit", "-qm", message)
