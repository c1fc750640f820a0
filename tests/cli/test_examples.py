"""The examples, through the command and the bundled toolchain."""

import json
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.machine import CHECKOUT, write_tree


def test_reduce_max_builds_runs_and_fails_with_a_bug(bare):
    assert bare("new", "columns", "--template", "reduce-max").code == 0
    project = bare.work / "columns"
    built = bare.plain("build", "--mode", "sim", "--arch", "dav-3510", cwd=project)
    assert built.code == 0 and "built (bundled)" in built.out
    reply = bare("run", cwd=project / "scripts")
    assert reply.outcome == ("passed", 0)
    assert (reply.case["mode"], reply.case["toolchain"]["kind"]) == ("cpu", "bundled")
    simulated = bare("run", "--mode", "sim", "--arch", "dav-3510", cwd=project).case
    assert json.loads(Path(simulated["run_dir"], "sim_log/trace.json").read_text())["traceEvents"]
    kernel = project / "reduce_max.asc"
    kernel.write_text(kernel.read_text().replace("AscendC::ReduceMax<", "AscendC::ReduceMin<"))
    assert bare("run", cwd=project).outcome == ("failed", 1)


@pytest.mark.parametrize("options", [("--mode", "npu"), ("--arch", "dav-1001")])
def test_what_the_bundled_toolchain_cannot_do_needs_real_cann(bare, options):
    reply = bare("run", bare.project(), *options)
    assert reply.outcome == ("error", 3) and "needs a real CANN" in reply.case["reason"]


def test_the_soc_reaches_the_platform_query(bare):
    bare("new", "hello")
    assert "40 vector cores, 196352 bytes" in bare("run", "hello", "--soc", "ascend910b4").log()


@pytest.mark.parametrize("name", ["layer_norm", "matmul_bias_relu", "nms"])
def test_an_example_breaks_no_rule_of_the_vendor(bare, name):
    bare("new", "mine", "--template", name)
    case = bare("run", "mine").case
    assert (case["status"], case["warnings"]) == ("passed", [])


def test_a_fault_is_said_once_with_the_text_of_its_line(bare):
    bare("new", "hello")
    source = bare.work / "hello/add.asc"
    source.write_text(source.read_text().replace("yLocal, count);", "yLocal, count + 4096 * 8);"))
    said = bare.plain("run", "hello").out
    assert said.count("[bundled] error: ") == 1
    assert re.search(r"add\.asc:\d+: AscendC::Add\(zLocal, xLocal, yLocal, count \+ 4096", said)


def test_the_compilers_doubt_about_device_code_is_a_warning_of_the_case(bare):
    bare("new", "hello")
    with (bare.work / "hello/add.asc").open("a") as source:
        source.write("__aicore__ float Grow(float value) { return expf(value); }\n")
    case = bare("run", "hello").case
    assert case["status"] == "passed" and ["cannot call expf" in text for text in case["warnings"]] == [True]


def test_new_never_overwrites(bare):
    write_tree(bare.work, {"hello/notes.txt": "mine"})
    assert bare("new", "hello").code == 2
    assert "reduce_max" in bare("new", "other", "--template", "reducemax").error


def test_the_python_api_runs_a_case(host):
    script = f"""import ascrun
(case,) = ascrun.plan({str(host.project())!r}, mode="sim")
print(ascrun.run(case).status, ascrun.build(case.recipe.path, arch=3510).case.arch)"""
    assert host.plain(script, command=(sys.executable, "-c")).out == "passed dav-3510\n"


def test_a_wheel_works_outside_the_checkout(bare):
    pip = [sys.executable, "-m", "pip", "-q"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", bare.folder, CHECKOUT], check=True)
    (wheel,) = bare.folder.glob("*-py3-none-any.whl")
    site = bare.folder / "site packages"
    subprocess.run([*pip, "install", "--no-deps", "--no-index", "--target", site, wheel], check=True)
    # -S, or the hook of the checkout's editable install would win over any path.
    paths = f"{site}:{sysconfig.get_path('purelib')}"
    installed = {"command": (sys.executable, "-S", "-m", "ascrun"), "env": {"PYTHONPATH": paths}}
    assert bare("new", "hello", **installed).code == 0
    reply = bare("run", "hello", **installed)
    assert reply.outcome == ("passed", 0) and reply.case["toolchain"]["home"] == f"{site}/ascrun/toolchain"

    assert bare("new", "sum", "--template", "operator", **installed).code == 0
    assert bare("build", "sum", **installed).code == 0
    (site / "ascrun/toolchain/installer/install.sh").touch()  # as an upgrade does
    assert "the bundled toolchain has changed" in bare("build", "sum", **installed).err
