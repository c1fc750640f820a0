"""msopgen, the operator build and the .run installer of a stand-in CANN, each with the faults of the real one."""

import json
import shlex
import sys
from pathlib import Path

from tests.standins.cann import write

HERE = Path(__file__).parent
TENSOR = {"name": "x", "type": ["float16", "float32"], "format": ["ND", "ND"]}


def add_to(home, generation):
    """`generation` is 8 or 9."""
    start = shlex.join([sys.executable, "-IS", str(HERE / "msopgen.py"), str(generation)])
    write(home / "bin/msopgen", f'#!/bin/sh\necho "$*" >> "{home}/msopgen.log"\nexec {start} "$@"\n')
    (home / "bin/msopgen").chmod(0o755)
    (home / "include").mkdir(exist_ok=True)
    for name in ("nnopbase", "acl_op_compiler"):
        write(home / f"lib64/lib{name}.so", "/* an empty linker script */")


def definition(name="AddCustom", **changes):
    return {"op": name, "input_desc": [TENSOR], "output_desc": [{**TENSOR, "name": "z"}], **changes}


def kernel(answer, name="add_custom", head=""):
    return f'{head}\nextern "C" __global__ __aicore__ void {name}(int* z) {{ *z = {answer}; }}\n'


def host_code(name="AddCustom", unit="ascend910b"):
    return f'void Register() {{ AICore().AddConfig("{unit}"); }}\nOP_ADD({name});\n'


def caller(name="AddCustom", file="add_custom", folder="Caller", vendors="$ENV{DDK_PATH}/opp/vendors"):
    """Like the vendor's, it names vendors/customize, and exits 0 after printing that it failed."""
    return {
        f"{folder}/CMakeLists.txt": f"""cmake_minimum_required(VERSION 3.16)
project(caller CXX)
include_directories({vendors}/customize/op_api/include)
link_directories($ENV{{NPU_HOST_LIB}} {vendors}/customize/op_api/lib)
add_executable(call main.cpp)
target_link_libraries(call ascendcl cust_opapi nnopbase)
""",
        f"{folder}/main.cpp": f"""#include <cstdio>
#include "aclnn_{file}.h"
int main() {{
    printf("answer %d\\n", aclnn{name}());
    puts(aclnn{name}() % 2 == 0 ? "test pass" : "test failed");
}}
""",
    }


def sources(answer=2, name="AddCustom", file="add_custom"):
    """An operator whose caller passes when its kernel gives an even answer."""
    return {
        f"{name}.json": json.dumps([definition(name)]),
        f"{name}/op_host/{file}.cpp": host_code(name),
        f"{name}/op_kernel/{file}.cpp": kernel(answer, file),
    }
