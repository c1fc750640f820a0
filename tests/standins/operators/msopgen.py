"""The stand-in msopgen. Its first argument is the CANN generation that it belongs to."""

import argparse
import json
import os
import re
import sys
from pathlib import Path

HERE = Path(__file__).parent
UNITS = {
    r"910b\d.*": "ascend910b",
    "910(pro|premium)?[ab]": "ascend910",
    "910_93.*": "ascend910_93",
    r"310p\d": "ascend310p",
}
LISTS = """cmake_minimum_required(VERSION 3.16)
project(opp NONE)
{include}
set(KERNEL_FLAGS "")
add_subdirectory(op_kernel)
foreach(step binary package)
    add_custom_target(${{step}} COMMAND "{python}" -IS "{script}" ${{step}} {generation} "${{CMAKE_SOURCE_DIR}}"
        "${{vendor_name}}" "${{ASCEND_COMPUTE_UNIT}}" "${{ASCEND_CANN_PACKAGE_PATH}}"
        "${{CMAKE_CXX_COMPILER_LAUNCHER}}:" ${{KERNEL_FLAGS}} VERBATIM)
endforeach()
"""
# Those of 8.1, which no longer has add_ops_impl_target and add_bin_compile_target.
FUNCTIONS = """set(GENERATION 8)
function(opbuild)
endfunction()
function(add_ops_info_target keyword target)
    add_custom_target(${target})
endfunction()
function(add_npu_support_target keyword target)
    add_custom_target(${target})
endfunction()
function(add_kernels_compile)
    foreach(unit ${ASCEND_COMPUTE_UNIT})
        add_ops_info_target(TARGET info_${unit})
    endforeach()
    add_npu_support_target(TARGET supported)
    file(TOUCH ${CMAKE_BINARY_DIR}/has_kernel_rules)
endfunction()
"""


def refuse(code, why):
    print(f"[ERROR] {why}")
    sys.exit(code)


def check_paths(generation, definition, out):
    for path in (definition, out):
        if not re.fullmatch(r"[\w\s./:+~-]+", os.path.realpath(path), re.ASCII):
            refuse(101, f"{path} has an invalid character")
        if generation == "8" and os.path.realpath(path) != os.path.abspath(path):
            refuse(101, f"{path} is a link")
    if generation == "8" and any(path.stat().st_mode & 0o022 for path in (definition, definition.parent)):
        refuse(101, f"{definition} can be written by others")


def main():
    generation = sys.argv.pop(1)
    parser = argparse.ArgumentParser()
    parser.add_argument("verb")
    for flag, default in {"-i": None, "-c": None, "-lan": "py", "-out": ".", "-op": None, "-m": "0"}.items():
        parser.add_argument(flag, default=default)
    given = parser.parse_args()
    definition, out = Path(given.i).absolute(), Path(given.out).absolute()
    check_paths(generation, definition, out)
    document = json.loads(definition.read_text("utf-8-sig"))
    entries = {entry["op"]: entry for entry in (document if isinstance(document, list) else [document])}
    name = given.op or (next(iter(entries)) if len(entries) == 1 else input("Input the number of the ops:"))
    if any(isinstance(it["type"], str) and isinstance(it["format"], str) for it in entries[name]["input_desc"]):
        refuse(17, "the type is not supported")
    if (out / "op_host").exists() != (given.m == "1"):
        refuse(108 if given.m == "0" else 103, f"cannot use {out}")
    chip = given.c.lower().removeprefix("ai_core-")
    unit = next((unit for pattern, unit in UNITS.items() if re.fullmatch("ascend" + pattern, chip)), chip)
    file = re.sub(r"(?<=[^A-Z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
    variables = {"ASCEND_COMPUTE_UNIT": unit, "vendor_name": "customize", "ASCEND_CANN_PACKAGE_PATH": "/gone/cann"}
    preset = {"name": "default", "cacheVariables": {key: {"value": value} for key, value in variables.items()}}
    include = "include(cmake/config.cmake)" * (generation == "8")
    files = {
        "CMakeLists.txt": LISTS.format(
            include=include, python=sys.executable, script=HERE / "build.py", generation=generation
        ),
        "CMakePresets.json": json.dumps({"version": 1, "configurePresets": [preset]}),
        "op_kernel/CMakeLists.txt": "",
        f"op_host/{file}.cpp": f'void Register() {{ AICore().AddConfig("{unit}"); }}\nOP_ADD({name});\n',
        f"op_kernel/{file}.cpp": f'extern "C" __global__ __aicore__ void {file}(int* z) {{\n    // fill in\n}}\n',
        **({"cmake/config.cmake": "", "cmake/func.cmake": FUNCTIONS} if generation == "8" else {}),
    }
    for place, text in files.items() if given.lan == "cpp" else ():
        (out / place).parent.mkdir(parents=True, exist_ok=True)
        (out / place).write_text(text)
    print("[WARNING] a good run has warnings too")


if __name__ == "__main__":
    main()
