"""A card serves one case at a time, whoever asks."""

import os
import stat

import pytest

from tests.machine import Machine, wait_for
from tests.nights import PASS, launches, left_running, scripted, statuses
from tests.standins import cann, npu_smi
from tests.standins.npu_smi import Card, cards

WITNESSED = f"enter; sleep 0.1; leave; {PASS}"
HOLDING = f"await go; {PASS}"
BRIEF_WAIT = "timeouts.device = 0.3"


@pytest.fixture
def release(host):
    """Lets the programs that wait for `go` end, also when the test fails."""
    yield (host.folder / "go").touch
    (host.folder / "go").touch()


def holding(machine, *options, **how):
    before = len(launches(machine))
    process = machine.start("run", scripted(machine, "holder", HOLDING), "--json", *options, **how)
    wait_for(lambda: len(launches(machine)) > before)
    return process


def test_two_suites_at_once_never_share_a_card_and_never_touch_the_busy_one(host):
    chips = cards(8)
    chips[3].used = 30000  # no process is listed: only its memory shows it
    host.add_npus(chips)
    for checkout in ("one", "two"):
        scripted(host, f"{checkout}/single", WITNESSED, cases=30)
        scripted(host, f"{checkout}/triple", WITNESSED, cases=4, config="device_count = 3")
    running = [host.start("test", checkout, "--json", "-j", 4) for checkout in ("one", "two")]
    for reply in map(host.finish, running):
        assert reply.code == 0 and list(statuses(reply).values()) == ["passed"] * 34
    assert not (host.folder / "shared").exists()
    masks = [[int(card) for card in words[2].split(",")] for words in launches(host)]
    used = {card for mask in masks for card in mask}
    assert 3 not in used and len(used) > 2
    assert all(mask == sorted(mask) for mask in masks) and sorted(map(len, masks)) == [1] * 60 + [3] * 8


def test_the_witness_sees_a_shared_card_when_the_locks_are_apart(host, release):
    host.add_npus(cards(1))
    projects = [scripted(host, name, f"enter; {HOLDING}") for name in ("one", "two")]
    running = [host.start("run", it, env={"ASCRUN_LOCK_DIR": host.folder / f"{it.name}-locks"}) for it in projects]
    wait_for((host.folder / "shared").exists)
    release()
    assert [host.finish(process).code for process in running] == [0, 0]


def test_run_takes_the_next_card_and_gives_up_at_its_deadline(npu_host, release):
    holder = holding(npu_host)
    project = scripted(npu_host, config=BRIEF_WAIT)
    assert npu_host("run", project).case["device"] == 1
    reply = npu_host("run", project, "--device", 0)
    assert reply.outcome == ("error", 3) and f"pid {holder.pid}, holder[" in reply.case["reason"]
    assert [card["state"] for card in npu_host("devices").json["devices"]] == ["leased", "free"]
    release()
    assert npu_host.finish(holder).code == 0
    assert npu_host("run", project, "--device", 0).outcome == ("passed", 0)


def test_a_killed_holder_frees_its_card_once_its_program_is_gone(host, release):
    host.add_npus(cards(1))
    holder = holding(host)
    holder.kill()
    host.finish(holder)
    project = scripted(host, config=BRIEF_WAIT)
    assert host("run", project).outcome == ("error", 3)
    release()
    wait_for(lambda: not left_running(host))
    assert host("run", project).outcome == ("passed", 0)


def test_a_container_that_numbers_the_card_differently_waits_for_the_same_one(host, release):
    host.add_npus(cards(6))
    shared = {"ASCRUN_LOCK_DIR": host.folder / "locks"}
    holder = holding(host, "--device", 4, env=shared)
    for node, expected in ((4, "error"), (0, "passed")):
        container = Machine(host.folder / f"container-{node}")
        container.add_cann()
        cann.write(container.sysroot / f"dev/davinci{node}", "")
        assert container("run", scripted(container, config=BRIEF_WAIT), env=shared).case["status"] == expected
    release()
    host.finish(holder)


def test_the_two_chips_of_one_card_are_leased_apart(host, release):
    host.add_npus([Card("Ascend910", 0, chip, variant="9392") for chip in (0, 1)], layout="a3")
    holder = holding(host)
    assert host("run", scripted(host, config=BRIEF_WAIT)).case["device"] == 1
    release()
    host.finish(holder)


def test_every_user_can_open_the_locks_whatever_the_umask(npu_host):
    assert npu_host.bash(f"umask 077; ascrun run {scripted(npu_host)}").code == 0
    folder = npu_host.sysroot / "tmp/ascrun-locks"
    assert stat.S_IMODE(folder.stat().st_mode) == 0o1777
    assert stat.S_IMODE((folder / "npu-0.lock").stat().st_mode) == 0o666


def test_a_link_in_the_lock_folder_is_not_written_through(npu_host):
    folder, other = npu_host.folder / "locks", npu_host.folder / "other"
    folder.mkdir()
    other.write_text("kept")
    os.symlink(other, folder / "npu-0.lock")
    reply = npu_host("run", scripted(npu_host), env={"ASCRUN_LOCK_DIR": folder})
    assert reply.outcome == ("error", 3) and "npu-0.lock" in reply.case["reason"] and other.read_text() == "kept"


def test_a_card_in_use_is_waited_for_unless_sharing_is_asked_for(host):
    host.add_npus(cards(1, used=30000))
    project = scripted(host, cases=20, config="timeouts.device = 0.5")
    reply = host("test", project)
    assert reply.code == 3 and set(statuses(reply).values()) == {"error"} and not launches(host)
    assert "in use by something else (30000 MB)" in reply.cases[0]["reason"]
    assert host("run", project, env={"ASCRUN_SHARE_DEVICE": 1}).outcome == ("passed", 0)

    before = len(npu_smi.calls(host.bin))
    waiting = host.start("run", scripted(host, "patient"), "--json")
    wait_for(lambda: len(npu_smi.calls(host.bin)) > before + 2)
    host.add_npus(cards(1))
    assert host.finish(waiting).outcome == ("passed", 0)


def test_cases_that_want_more_cards_than_are_free_give_up_and_block_no_other(host):
    host.add_npus([Card(), Card(npu=1, processes=1)])
    scripted(host, "pair", cases=3, config="device_count = 2\ntimeouts.device = 2.5")
    scripted(host, "single", cases=3)
    assert host("test").json["counts"] == {"error": 3, "passed": 3}


def test_a_card_that_somebody_takes_during_the_build_is_left_alone(npu_host):
    taken = npu_host.folder / "taken"
    npu_smi.install(taken, [Card(processes=1), Card(npu=1)])
    build = f'build = ["cp {taken}/npu-smi.json {npu_host.bin}", "sleep 1.1"]'
    assert npu_host("run", scripted(npu_host, commands=build)).case["device"] == 1


def test_queueing_behind_the_suites_own_cases_does_not_run_down_the_deadline(host):
    host.add_npus(cards(1))
    reply = host("test", scripted(host, body=f"sleep 0.5; {PASS}", cases=4, config=BRIEF_WAIT))
    assert set(statuses(reply).values()) == {"passed"}


def test_a_single_run_gets_its_turn_during_a_long_suite(host, release):
    host.add_npus(cards(1))
    suite = host.start("test", scripted(host, body=f'[ -e "$notes/go" ] || sleep 0.3; {PASS}', cases=100), "--json")
    wait_for(lambda: launches(host))
    assert host("run", scripted(host, "single")).outcome == ("passed", 0)
    release()
    assert host.finish(suite).code == 0 and launches(host)[-1][0] == "suite"


def test_npu_smi_is_not_asked_for_each_case(npu_host):
    reply = npu_host("test", scripted(npu_host, cases=60))
    assert reply.code == 0 and len(npu_smi.calls(npu_host.bin)) <= 4 + 2 * reply.json["run"]["seconds"]
