"""What a CCE project needs of a stand-in CANN: ccec, tikicpulib, and a simulator for each product."""

import subprocess

from tests.standins.cann import write

PRODUCTS = ("Ascend910B1", "Ascend310P1")

# Like the real one, it is given no option that would write a dependency file.
_CCEC = """#!/bin/bash
echo "$*" >> "{home}/ccec.log"
arguments=()
for word; do
    case $word in
        --cce-aicore-arch=*) arguments+=("-DBUILT_FOR=\\"${{word#*=}}\\"") ;;
        -xcce) arguments+=(-x c++) ;;
        --cce-*) ;;
        *) arguments+=("$word") ;;
    esac
done
exec g++ -w "${{arguments[@]}}"
"""
_TIKICPULIB = """foreach(product {products} ascend310p)
    add_library(tikicpulib::${{product}} INTERFACE IMPORTED)
    set_target_properties(tikicpulib::${{product}} PROPERTIES
        INTERFACE_COMPILE_DEFINITIONS "BUILT_FOR=\\"cpu ${{product}}\\""
        INTERFACE_LINK_DIRECTORIES "{home}/lib64" INTERFACE_LINK_LIBRARIES tikcpp_debug)
endforeach()
"""


def add_to(home):
    write(home / "bin/ccec", _CCEC.format(home=home))
    (home / "bin/ccec").chmod(0o755)
    package = _TIKICPULIB.format(home=home, products=" ".join(PRODUCTS))
    write(home / "tools/tikicpulib/lib/cmake/tikicpulib-config.cmake", package)
    for product in PRODUCTS:
        library = home / f"tools/simulator/{product}/lib/libruntime_camodel.so"
        library.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["gcc", "-shared", "-x", "c", "/dev/null", "-o", library], check=True)


def calls(home):
    log = home / "ccec.log"
    return log.read_text().splitlines() if log.exists() else []
