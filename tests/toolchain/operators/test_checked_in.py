"""A project of CANN 7 as people commit it, with its runner, on the bundled toolchain."""

import shutil
import sys
from pathlib import Path

from tests.toolchain.operators.projects import edit
from tests.toolchain.support import line_of

KERNEL = "Fmax/op_kernel/fmax.cpp"
# Finds the operator as torch_npu does, with none of its dependencies loaded first.
PLAIN_PYTHON = """
import ctypes
library = ctypes.CDLL("libcust_opapi.so")
library.aclrtGetSocName.restype = ctypes.c_char_p
print(library.aclnnFmaxGetWorkspaceSize(None, None, None, None), library.aclrtGetSocName().decode())
"""


def copy(machine):
    return shutil.copytree(Path(__file__).with_name("checked_in"), machine.work / "contest")


def statuses(reply):
    return [case["status"] for case in reply.cases]


def test_it_deploys_loads_anywhere_and_fails_once_it_is_wrong(bare):
    folder = copy(bare)
    reply = bare("deploy", folder / "Fmax")
    assert statuses(reply) == ["passed", "passed"] and reply.cases[0]["soc"] == "Ascend310B1", reply.text
    assert "using the cmake/ and scripts/ of its msopgen" in reply.err

    (bare.work / "load.py").write_text(PLAIN_PYTHON)
    loaded = bare.bash(f'eval "$(ascrun env)" && {sys.executable} load.py')
    assert loaded.out == "161001 Ascend310B1\n", loaded.text

    pasted = bare.bash(bare.plain("run", folder / "Fmax", "--dry-run").out)
    assert pasted.code == 0 and "test pass" in pasted.out, pasted.text

    edit(folder / KERNEL, "index = FIRST", "index = FIRST + 1")
    wrong = bare("deploy", folder / "Fmax")
    assert statuses(wrong) == ["failed", "failed"] and "result error" in wrong.cases[1]["reason"]

    edit(folder / KERNEL, "SetValue(index,", "SetValue(misspelt,")
    broken = bare("build", folder / "Fmax")
    assert broken.outcome == ("build-failed", 4)
    assert f"{folder / KERNEL}:{line_of(folder / KERNEL, 'store')}:" in broken.case["reason"]


def test_on_a_card_its_tiling_cannot_read_the_device(bare):
    folder = copy(bare)
    edit(folder / "Fmax/op_host/fmax.cpp", "ascend310b", "ascend910b")
    reply = bare("run", folder / "Fmax")
    assert reply.cases[-1]["status"] == "crashed" and "declare it with ValueDepend" in reply.text


def test_a_host_call_that_is_not_implemented_is_told_from_a_mistake(bare):
    folder = copy(bare)
    host = folder / "Fmax/op_host/fmax.cpp"
    edit(host, "AICore().SetTiling", "EnableFallBack(); AICore().SetTiling")
    reply = bare("build", folder / "Fmax")
    assert reply.outcome == ("error", 3) and reply.case["reason"] == "needs real CANN: EnableFallBack"
    edit(host, "EnableFallBack", "EnableFallBak")
    assert bare("build", folder / "Fmax").outcome == ("build-failed", 4)
