#!/bin/sh
# Builds the kernels and the package into build_out. Arguments, such as -DCMAKE_ASC_RUN_MODE=sim, go to CMake.
set -eu
cd -- "$(dirname -- "$0")"
cmake -S . --preset=default "$@"
cmake --build build_out --target binary
cmake --build build_out --target package
