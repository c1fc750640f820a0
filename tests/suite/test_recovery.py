"""A night that is killed, interrupted or out of disk."""

import json
import random
import signal
import subprocess
import time

import pytest

from tests.machine import wait_for, write_tree
from tests.nights import (
    CARD_FAULT,
    CRASH,
    FAIL,
    HANG,
    PASS,
    commit,
    journal,
    launches,
    left_running,
    run_folders,
    scripted,
    statuses,
)
from tests.standins.npu_smi import cards

FAULTY_CARD = 5


def planted(host):
    """200 cases on eight cards, and the status that each must end with."""
    host.add_npus(cards(8))
    plants = {"right": (PASS, 170, "passed"), "wrong": (FAIL, 15, "failed"), "crash": (CRASH, 12, "crashed")}
    plants["a_hang"] = (HANG, 3, "timeout")
    for name, (body, number, _) in plants.items():
        script = f'[ "$cards" != {FAULTY_CARD} ] || {CARD_FAULT}\nsleep 0.05; {body}'
        scripted(host, name, script, number, config="timeout = 2" if body == HANG else "")
    return {f"{name}[scenario={n + 1}]": status for name, (_, number, status) in plants.items() for n in range(number)}


def assert_planted(reply, expected):
    met_the_card = {
        name
        for name, case in zip(statuses(reply), reply.cases, strict=True)
        if case["attempts"][0]["devices"] == [FAULTY_CARD]
    }
    flaky = {name: "flaky" for name in met_the_card if expected[name] == "passed"}
    assert reply.code == 1 and statuses(reply) == {**expected, **flaky}
    return met_the_card


def test_planted_faults_give_exactly_the_planted_statuses(host):
    expected = planted(host)
    reply = host("test", "-j", 8)
    assert 2 <= len(assert_planted(reply, expected)) < 25
    assert [f"device {FAULTY_CARD} is taken out" in text for text in reply.json["run"]["notices"]] == [True]
    assert not left_running(host)


def test_killed_at_random_points_it_loses_and_duplicates_no_result(host):
    expected, chance = planted(host), random.Random(5)
    recorded = {}
    for stop_at in [0, *sorted(chance.sample(range(1, 180), 5))]:
        process = host.start("test", ".", "-j", 8, "--resume")
        wait_for(lambda n=stop_at: run_folders(host) and len(journal(run_folders(host)[0])) >= n)
        time.sleep(chance.random() / 20)
        process.kill()
        host.finish(process)
        for record in journal(run_folders(host)[0]):
            recorded.setdefault(record["id"], record)
    partial = host("report", "--check")
    assert partial.code == 1 and not partial.json["run"]["complete"]
    assert partial.json["counts"]["planned"] == 200 - len(recorded)
    (folder,) = run_folders(host)
    with (folder / "results.jsonl").open("a") as torn:
        torn.write('{"id": "right[npu,dav-2201,scenario=170]", "status": "fai')
    reply = host("test", "--resume")
    assert_planted(reply, expected)
    assert len(journal(folder)) == 200 and all(record in reply.cases for record in recorded.values())
    assert not left_running(host)


def test_ctrl_c_ends_every_program_and_leaves_a_report_that_is_not_green(npu_host):
    project = scripted(npu_host, body=f'[ "$1" -le 2 ] || {{ trap "" TERM; await go; }}; {PASS}', cases=6)
    junit = npu_host.folder / "junit.xml"
    process = npu_host.start("test", project, "--junit", junit, "-j", 1, command=("env", "--default-signal", "ascrun"))
    wait_for(lambda: len(launches(npu_host)) == 4 and len(journal(run_folders(npu_host)[0])) == 2)
    process.send_signal(signal.SIGINT)
    reply = npu_host.finish(process)
    assert reply.code == 130 and "--resume" in reply.err and not left_running(npu_host)
    assert 'errors="4"' in junit.read_text()
    assert npu_host("report", "--check").code == 1
    (npu_host.folder / "go").touch()
    assert npu_host("test", "--resume").json["counts"] == {"passed": 6} and len(launches(npu_host)) == 8
    again = npu_host("test", "--resume")
    assert again.code == 5 and "complete" in again.err and len(launches(npu_host)) == 8


def test_the_next_night_ends_what_a_killed_one_left_on_the_card(host):
    host.add_npus(cards(1))
    process = host.start("test", scripted(host, "hangs", HANG))
    wait_for(lambda: launches(host))
    assert "still going" in host("test", "--resume").error
    process.kill()
    host.finish(process)
    assert left_running(host)
    assert host("test", scripted(host, config="timeouts.device = 5")).outcome == ("passed", 0)
    assert not left_running(host)


def test_resume_refuses_other_sources(host):
    project = scripted(host, body=FAIL, cases=3)
    commit(host)
    host("test", "-m", "cpu", "-j", 1, "--max-failures", 1)
    (project / "case.sh").write_text(PASS)
    reply = host("test", "--resume")
    assert reply.code == 2 and "sources have changed" in reply.error


def test_two_nights_of_one_checkout_can_overlap(npu_host):
    scripted(npu_host, body=f"enter; sleep 0.02; leave; {PASS}", cases=25)
    replies = [npu_host.finish(it) for it in [npu_host.start("test", "--json", "-j", 1) for _ in range(2)]]
    assert [reply.json["counts"] for reply in replies] == [{"passed": 25}] * 2
    assert [len(journal(folder)) for folder in run_folders(npu_host)] == [25, 25]
    assert not (npu_host.folder / "shared").exists()


@pytest.mark.parametrize("option", ["--results", "--build-root"])
def test_a_full_disk_stops_the_run_and_resume_finishes_it(host, option):
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("no mount namespace can be made here")
    disk = host.folder / "disk"
    disk.mkdir()
    fill = f'[ "$1" != 4 ] || ! mkdir "$notes/once" || cat /dev/zero > {disk}/filler'
    scripted(host, body=f"{fill}\n{PASS}", cases=8)
    test = f"ascrun test . -m cpu -j 1 {option} {disk}/in --json"
    script = f"""mount -t tmpfs -o size=2m none {disk}
        {test} > ../full || echo $?
        rm {disk}/filler
        {test} --resume > ../rest"""
    assert host.plain(script, command=("unshare", "-rm", "bash", "-ec")).out == "3\n"
    full, rest = (json.loads((host.folder / name).read_text()) for name in ("full", "rest"))
    assert "is full" in full["error"]["message"] and rest["counts"] == {"passed": 8}
    assert [words[1] for words in launches(host)].count("1") == 1


def test_old_runs_are_pruned_for_each_command_and_nothing_else_is(host):
    project, results = scripted(host, config="test.keep_runs = 2"), host.folder / "results"
    (results / "notes").mkdir(parents=True)
    (results / "notes/mine.txt").write_text("kept")

    def night(*options):
        return host("test", project, "--results", results, *options).json["run"]["id"]

    other = night("-m", "sim")
    ids = [night("-m", "cpu") for _ in range(4)]
    assert {path.name for path in results.iterdir()} == {other, *ids[2:], "notes", "latest"}
    header = results / other / "run.json"
    header.write_text(json.dumps({**json.loads(header.read_text()), "started": time.time() - 181 * 86400}))
    night("-m", "cpu")
    assert not header.parent.exists() and (results / "notes/mine.txt").exists()


@pytest.mark.parametrize("in_git", [False, True])
@pytest.mark.parametrize(
    "edit", ["echo >> suite/k.h", "rm suite/k.h", "rm shared/k.h", "echo >> shared/k.h; touch -d @9 shared/k.h"]
)
def test_resume_refuses_other_sources_that_git_does_not_know(host, in_git, edit):
    scripted(host, body=FAIL, cases=3)
    if in_git:
        commit(host)
    write_tree(host.work, {"suite/k.h": "", "suite/main.h": '#include "../shared/k.h"', "shared/k.h": ""})
    stop_early = ("-j", 1, "--max-failures", 1, "--junit", "suite/junit.xml")
    host("test", "-m", "cpu", *stop_early)
    assert host("test", "--resume", *stop_early).code == 1
    host("test", "-m", "cpu", *stop_early)
    host.bash(edit)
    reply = host("test", "--resume")
    assert reply.code == 2 and "sources have changed" in reply.error
