"""CANN's own cpu mode, in which a program exits 0 and prints its pass whatever became of its cores."""

import signal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascrun.core.model import Status
from ascrun.launch.instruments import npuchk
from ascrun.launch.instruments.cpu_mode import fault_of_cores
from tests.machine import Machine, program, wait_for
from tests.standins import cpu_mode

LAUNCHES = "for (int index = 1; index < argc; ++index) cores(argv[index]);"
SOURCE = program(f'{LAUNCHES} puts("test pass!");', cpu_mode.KERNEL)
WITHOUT_CHECK = program(LAUNCHES, cpu_mode.KERNEL)
LINE = next(number for number, line in enumerate(SOURCE.splitlines(), 1) if "the kernel's line" in line)


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("cpu"))
    machine.add_cann()
    cpu_mode.install(machine)
    machine.project({"main.asc": SOURCE})
    return machine


def launch(machine, *fates, verb="run", project="sample"):
    return machine(verb, project, "--mode", "cpu", "--", *fates)


@pytest.mark.parametrize(
    ("fates", "outcome", "reason"),
    [
        (["ok,ok,ok", "ok"], ("passed", 0), "test pass!"),
        (["ok,abort,ok"], ("crashed", 1), "core CORE_1 died of SIGABRT: [ERROR]Failed to check dst tensor size"),
        (["segv", "ok"], ("crashed", 1), "core CORE_0 died of SIGSEGV"),
        (["ok,ok,ok", "ok,killed,ok"], ("crashed", 1), "core CORE_1 did not reach its end"),
        (["ok,throw"], ("failed", 1), "a flag is never waited for"),
        (["ok,ErrorSync2"], ("failed", 1), "npuchk found 1 fault"),
        (["ErrorNew9"], ("failed", 1), "npuchk found 1 fault"),
    ],
)
def test_the_program_passes_whatever_became_of_its_cores(machine, fates, outcome, reason):
    reply = launch(machine, *fates)
    assert reply.stage("run")["exit_code"] == 0 and "test pass!" in reply.log()
    assert reply.outcome == outcome and reason in reply.case["reason"]


def test_a_dead_core_needs_no_check_and_no_config_hides_it(machine):
    files = {"main.asc": WITHOUT_CHECK, "ascrun.toml": 'markers.ignore = ["[ERROR]"]'}
    project = machine.project(files, name="unchecked")
    assert launch(machine, "ok", project=project).outcome == ("unchecked", 0)
    assert launch(machine, "abort,abort", project=project).outcome == ("crashed", 1)


def test_what_correct_kernels_do_too_is_a_warning(machine):
    reply = launch(machine, "ErrorRead2,ErrorWrite3,+ErrorWrite1")
    assert reply.outcome == ("passed", 0)
    assert [text.split()[2] for text in reply.case["warnings"]] == ["[ErrorRead2]", "[ErrorWrite3]", "[ErrorWrite1]"]


def test_a_false_alarm_can_be_named_and_an_old_log_does_not_count(machine):
    config = 'markers.ignore = ["[ErrorLeak]", "Error"]\nproject.files = ["old"]'
    files = {"main.asc": SOURCE, "ascrun.toml": config, "old/npuchk/add_9_npuchk.log": "[V] [ErrorFree]\n"}
    project = machine.project(files, name="named")
    reply = launch(machine, "ErrorLeak", project=project)
    assert reply.outcome == ("passed", 0) and "[ErrorLeak]" in reply.case["warnings"][0]
    assert Path(reply.case["run_dir"], "old/npuchk").is_dir()
    assert launch(machine, "ErrorLeak,ErrorFree", project=project).outcome == ("failed", 1)


def test_sanitize_gives_npuchks_findings_with_their_lines(machine):
    clean = launch(machine, "ok,ok", verb="sanitize")
    assert clean.outcome == ("passed", 0) and "npuchk found no fault in 2 logs" in clean.case["reason"]
    assert clean.case["build_dir"] == launch(machine, "ok").case["build_dir"]
    reply = launch(machine, "ErrorRead3,ok,ErrorRead3,ErrorRead2", verb="sanitize")
    message = "[ErrorRead3] a read outside its tensor, in vadd"
    assert reply.outcome == ("failed", 1) and f"main.asc:{LINE}: {message} (2 times)" in reply.case["detail"]
    assert reply.case["findings"] == [{"message": message, "places": [f"sample/main.asc:{LINE}"], "count": 2}]
    nothing = launch(machine, verb="sanitize")
    assert nothing.outcome == ("error", 3) and "checked no kernel" in nothing.case["reason"]
    assert "takes no option" in machine("sanitize", "sample", "-m", "cpu", "--tool-arg=--cache-size=9").error


def test_the_files_of_cpu_mode_are_not_the_programs_output(machine):
    files = {"main.asc": WITHOUT_CHECK, "scripts/verify_result.py": "print('test pass!')"}
    reply = launch(machine, "ok", project=machine.project(files, name="idle"))
    assert reply.outcome == ("failed", 1) and "the program wrote no file" in reply.case["reason"]


def test_a_stopped_run_leaves_no_memory_in_tmp_and_takes_nobody_elses(machine):
    tmp = machine.sysroot / "tmp"
    assert machine("run", "sample", "-m", "cpu", "--timeout", "2", "--", "hang").outcome == ("timeout", 1)
    assert list(tmp.iterdir()) == []

    running = machine.start("run", "sample", "-m", "cpu", "--", "hang")
    wait_for(lambda: any(tmp.iterdir()))
    _, time, pid = next(tmp.iterdir()).name.split("_")
    others = {tmp / f"tmpfile_{time}_1", tmp / f"tmpfile_5_{pid}"}
    for path in others:
        path.touch()
    running.send_signal(signal.SIGTERM)
    machine.finish(running)
    assert set(tmp.iterdir()) == others


_NOISE = st.text(max_size=30).filter(lambda text: "[" not in text)
_FRAGMENTS = st.sampled_from(["### vadd(1);", "#### BackTrace ####", "  ./demo(+0x1f) [0x5]", "  libc.so(f+0x1)", ""])


@given(st.lists(_NOISE | _FRAGMENTS | st.integers(0, 9), max_size=20))
def test_no_error_of_npuchk_is_lost_or_invented(parts):
    lines = [f"[V] [ErrorRead{part}] on read" if isinstance(part, int) else part for part in parts]
    assert [it.kind for it in npuchk.parse(lines)] == [f"ErrorRead{it}" for it in parts if isinstance(it, int)]


def test_a_flood_of_suspicions_hides_no_error(machine):
    flood = "".join(f"### op{number}();\n[V] [ErrorRead2]\n" for number in range(500)) + "[V] [ErrorWrite2]\n"
    body = 'system("mkdir npuchk; cp flood.txt npuchk/a_npuchk.log"); puts("test pass!");'
    files = {"main.asc": program(body), "flood.txt": flood, "ascrun.toml": 'project.files = ["flood.txt"]'}
    reply = launch(machine, project=machine.project(files, name="flood"))
    assert reply.outcome == ("failed", 1) and "[ErrorWrite2]" in reply.case["detail"]


@given(st.lists(st.integers(1, 6), max_size=4), st.lists(_NOISE, max_size=4), st.randoms(), st.booleans())
def test_launches_of_any_size_are_whole_unless_a_core_died(launches, noise, random, dies):
    names = [f"{unit}_{number}" for size in launches for unit in ("AIC", "AIV") for number in range(size)]
    lines = [*noise, *(f"[SUCCESS][{name}][pid 7] exit success!" for name in names)]
    lines += ["x[ERROR][AIV_3][pid 9] error happened! ===="] * dies
    random.shuffle(lines)
    assert fault_of_cores(lines) == ((Status.CRASHED, "core AIV_3 died") if dies else None)
