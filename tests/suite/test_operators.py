"""Operator packages and their callers in a suite."""

from tests.machine import write_tree
from tests.nights import by_project, scripted, statuses
from tests.standins import operators
from tests.standins.operators import caller, kernel, sources

KERNEL = "AddCustom/op_kernel/add_custom.cpp"


def test_a_caller_runs_against_its_own_package_and_is_skipped_when_that_fails(npu_host):
    operators.add_to(npu_host.cann, 9)
    for name, answer in {"right": 2, "wrong": 3, "broken": "missing"}.items():
        write_tree(npu_host.work / name, {**sources(), **caller(), KERNEL: kernel(answer)})
    reply = npu_host("test")
    assert statuses(reply) == {
        "right": "built", "right/Caller": "passed",
        "wrong": "built", "wrong/Caller": "failed",
        "broken": "build-failed", "broken/Caller": "skipped",
    }  # fmt: skip
    assert by_project(reply)["right"]["package"]["installed"].startswith(reply.json["run"]["folder"])
    assert not list((npu_host.cann / "opp/vendors").iterdir())


def test_selection_sharding_and_resume_keep_a_caller_with_its_operator(npu_host):
    operators.add_to(npu_host.cann, 9)
    write_tree(npu_host.work / "op", {**sources(), **caller()})
    scripted(npu_host, "a_plain", cases=2)
    assert list(statuses(npu_host("test", "-n", "-k", "Caller"))) == ["op", "op/Caller"]
    assert list(statuses(npu_host("test", "-n", "--shard", "1/3"))) == ["op", "op/Caller"]
    assert set(statuses(npu_host("test", "op", "--build-only")).values()) == {"built"}

    folder = npu_host("test", "op").json["run"]["folder"]
    npu_host.bash(f"""cd {folder}; sed -i 2d results.jsonl; sed -i 's/"finished"/"was"/' run.json""")
    assert statuses(npu_host("test", "--resume")) == {"op": "built", "op/Caller": "passed"}
    assert npu_host.bash(f"wc -l < {folder}/results.jsonl").out == "2\n"


def test_an_unchanged_caller_is_not_rebuilt_on_the_second_night(npu_host):
    operators.add_to(npu_host.cann, 9)
    folder = write_tree(npu_host.work / "op", {**sources(), **caller()})

    def night():
        case = by_project(npu_host("test"))["op/Caller"]
        return case["status"], [stage["name"] for stage in case["stages"]]

    assert night() == ("passed", ["configure", "build", "run"])
    assert night() == ("passed", ["run"])
    (folder / KERNEL).write_text(kernel(3))
    assert night()[0] == "failed"
