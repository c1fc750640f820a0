"""The trace that sim mode writes."""

import json

import pytest

from tests.toolchain.support import FAULT_EXIT_CODE, PROGRAMS, line_of


@pytest.fixture
def simulate(toolchain, program, tmp_path):
    def run(blocks=2, barriers=1, count=16, **env):
        numbers = map(str, (blocks, barriers, count))
        return toolchain.run(program("language", "sim", "dav-3510"), "trace", *numbers, cwd=tmp_path, **env)

    return run


def slices(path):
    return [event for event in json.loads(path.read_bytes().decode())["traceEvents"] if event["ph"] == "X"]


def test_each_block_has_its_instructions_in_order_one_step_apart(simulate, tmp_path):
    assert simulate().returncode == 0
    events = slices(tmp_path / "sim_log" / "trace.json")
    one_launch = [
        ("DataCopy", "MTE2"),
        ("SetFlag<MTE2_V>(0)", "MTE2"),
        ("WaitFlag<MTE2_V>(0)", "V"),
        ("Muls", "V"),
        ("PipeBarrier", "ALL"),
        ("DataCopy", "MTE3"),
    ]
    assert {event["pid"] for event in events} == {1, 2}
    for pid in (1, 2):
        steps = [event for event in events if event["pid"] == pid and event["cat"] != "kernel"]
        assert [(event["name"], event["cat"]) for event in steps] == one_launch * 2
        assert [(event["ts"], event["dur"]) for event in steps] == [(ts, 1) for ts in (*range(6), *range(7, 13))]
    assert [event["name"] for event in events if event["cat"] == "kernel"] == ["traced"] * 4

    source = PROGRAMS / "language.asc"
    place = f"{source}:{line_of(source, 'traced-copy')}"
    assert events[1]["args"] == {"source": place, "dst": "UB 0, 64 bytes", "src": "GM, 64 bytes"}
    assert events[6]["args"]["source"] == '\ufffd\ufffd "测试".asc:1'


def test_each_launch_has_totals_that_count_what_the_trace_omits(simulate, tmp_path):
    assert simulate(blocks=3, barriers=10095).returncode == 0
    events = json.loads((tmp_path / "sim_log" / "trace.json").read_bytes())["traceEvents"]
    first, second = (event for event in events if event.get("cat") == "launch")
    assert first["name"] == second["name"] == "traced"
    assert {**second["args"], "source": ""} == {
        "source": "",
        "blocks": 3,
        "gm_bytes_read": 3 * 64,
        "gm_bytes_written": 3 * 64,
        "peak_ub_bytes": 64,
        "ub_bytes": 253952,
        "instructions": {"DataCopy": 6, "Muls": 3, "PipeBarrier": 3 * 10095, "SetFlag": 3, "WaitFlag": 3},
        "pipes": {"ALL": 3 * 10095, "MTE2": 6, "MTE3": 3, "V": 6},
    }


def test_the_trace_goes_where_camodel_log_path_says(simulate, tmp_path):
    simulate(CAMODEL_LOG_PATH=str(tmp_path / "日志 a" / "b"))
    assert slices(tmp_path / "日志 a" / "b" / "trace.json")
    assert not (tmp_path / "sim_log").exists()


def test_a_fault_ends_the_trace_with_the_instruction_and_the_message(simulate, tmp_path):
    assert simulate(count=17).returncode == FAULT_EXIT_CODE
    *_, instruction, fault = slices(tmp_path / "sim_log" / "trace.json")
    assert instruction["name"] == "Muls"
    assert "out of bounds" in fault["args"]["message"]


def test_a_fault_on_the_host_replaces_the_trace_of_an_earlier_run(simulate, tmp_path):
    simulate()
    assert simulate(blocks=0).returncode == FAULT_EXIT_CODE
    (fault,) = slices(tmp_path / "sim_log" / "trace.json")
    assert "with 0 blocks" in fault["args"]["message"]


def test_a_huge_kernel_gives_a_bounded_trace_that_says_what_it_omits(simulate, tmp_path):
    done = simulate(blocks=40, barriers=10095)
    assert done.returncode == 0
    assert "[bundled] warning: the trace has reached its limit" in done.stderr
    path = tmp_path / "sim_log" / "trace.json"
    assert path.stat().st_size < 33 << 20
    events = slices(path)
    assert (events[0]["args"]["instructions"], events[0]["args"]["omitted"]) == (10100, 100)
    assert events[-1]["name"] == "trace is full"
    assert path.read_text().count('"cat":"launch"') == 2


def test_a_trace_that_cannot_be_written_is_only_a_warning(simulate, tmp_path):
    (tmp_path / "sim_log").write_text("")
    done = simulate()
    assert done.returncode == 0
    assert done.stderr.startswith("[bundled] warning: no trace is written: sim_log/trace.json")


def test_cpu_mode_writes_no_trace(toolchain, program, tmp_path):
    toolchain.check(program("language"), "trace", "2", "1", "16", cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []
