"""The examples, built and run by hand, pass; and their checks fail when they should."""

import shutil
import sys

import numpy as np
import pytest

from tests.toolchain.support import ROOT

EXAMPLES = ROOT / "examples"
SCRIPTS = EXAMPLES / "reduce_max" / "scripts"
TARGETS = [("cpu", "dav-2201"), ("sim", "dav-3510")]


def build(toolchain, tmp_path, name, mode="cpu", arch="dav-2201", edit=None):
    source = shutil.copytree(EXAMPLES / name, tmp_path / "copy", ignore=shutil.ignore_patterns("build", "compile_*"))
    if edit:
        text = (source / f"{name}.asc").read_text()
        assert text.count(edit[0]) == 1
        (source / f"{name}.asc").write_text(text.replace(*edit))
    toolchain.configure(source, tmp_path / "build", mode=mode, arch=arch)
    toolchain.build(tmp_path / "build")
    return tmp_path / "build" / name


def verify(toolchain, folder):
    script = SCRIPTS / "verify_result.py"
    done = toolchain.run(sys.executable, script, "output/output.bin", "output/golden.bin", cwd=folder)
    return done.returncode, done.stdout.splitlines()[-1]


@pytest.mark.parametrize(("mode", "arch"), TARGETS)
def test_add_passes_on_the_default_chip_and_on_a_small_one(toolchain, tmp_path, mode, arch):
    add = build(toolchain, tmp_path, "add", mode, arch)
    done = toolchain.check(add, cwd=tmp_path)
    platform = {"dav-2201": "48 vector cores, 196352", "dav-3510": "72 vector cores, 253952"}[arch]
    assert (done.stdout, done.stderr) == (f"{platform} bytes of UB each\ntest pass!\n", "")
    small = toolchain.check(add, cwd=tmp_path, ASCRUN_CHIP=f"Small,{arch},small,1,3,16384,0")
    assert small.stdout == "3 vector cores, 16384 bytes of UB each\ntest pass!\n"


@pytest.mark.parametrize("value", ["NAN", "std::nextafter(zLocal.GetValue(9), 0.0f)"])
def test_add_rejects_one_wrong_element(toolchain, tmp_path, value):
    line = "zQueue.EnQue(zLocal);"
    edit = (line, f"if (offset == 0) zLocal.SetValue(9, {value}); {line}")
    done = toolchain.run(build(toolchain, tmp_path, "add", edit=edit), cwd=tmp_path)
    assert done.returncode == 1
    assert done.stdout.endswith("1 of 500000 elements are wrong\ntest failed!\n")


@pytest.mark.parametrize(("mode", "arch"), TARGETS)
def test_reduce_max_passes_but_not_without_its_input(toolchain, tmp_path, mode, arch):
    reduce_max = build(toolchain, tmp_path, "reduce_max", mode, arch)
    early = toolchain.run(reduce_max, cwd=tmp_path)
    assert (early.returncode, early.stdout.splitlines()[-1]) == (1, "test failed!")
    toolchain.check(sys.executable, SCRIPTS / "gen_data.py", cwd=tmp_path)
    assert toolchain.check(reduce_max, cwd=tmp_path).stderr == ""
    assert verify(toolchain, tmp_path) == (0, "test pass!")


def test_reduce_max_fails_when_its_kernel_skips_a_row(toolchain, tmp_path):
    reduce_max = build(toolchain, tmp_path, "reduce_max", edit=("{rows, columns}", "{rows - 1, columns}"))
    toolchain.check(sys.executable, SCRIPTS / "gen_data.py", cwd=tmp_path)
    toolchain.check(reduce_max, cwd=tmp_path)
    assert verify(toolchain, tmp_path) == (1, "test failed!")


@pytest.mark.parametrize(
    ("name", "naming"),
    [
        ("add", "chip.substr(0, chip.find(',')).c_str()"),
        ("reduce_max", '__NPU_ARCH__ == 3510 ? "Ascend950PR_9599" : "Ascend910B1"'),
    ],
)
def test_a_platform_query_that_names_no_soc_is_a_warning_in_cpu_mode(toolchain, tmp_path, name, naming):
    program = build(toolchain, tmp_path, name, edit=(f"GetInstance({naming})", "GetInstance()"))
    toolchain.check(sys.executable, SCRIPTS / "gen_data.py", cwd=tmp_path)
    warnings = toolchain.check(program, cwd=tmp_path).stderr.splitlines()
    # The size of a reduction's scratch space needs the platform too.
    assert len(warnings) == {"add": 1, "reduce_max": 2}[name]
    assert all("cannot find without an NPU" in line and f"{name}.asc:" in line for line in warnings)


def test_the_verifier_rejects_any_difference(toolchain, tmp_path):
    toolchain.check(sys.executable, SCRIPTS / "gen_data.py", cwd=tmp_path)
    golden = np.fromfile(tmp_path / "output" / "golden.bin", np.float32)
    assert verify(toolchain, tmp_path) == (1, "test failed!")
    last = np.arange(golden.size) == golden.size - 1
    nearly = np.where(last, np.nextafter(golden, np.float32(0)), golden)
    for output in (nearly, np.where(last, np.float32("nan"), golden), golden[:-1], golden[:0]):
        output.tofile(tmp_path / "output" / "output.bin")
        assert verify(toolchain, tmp_path) == (1, "test failed!")
