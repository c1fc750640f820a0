#!/bin/bash
here=$(cd "$(dirname "$0")" && pwd)
cd $here
python3 scripts/gen_data.py
mkdir -p build && cd build && cmake ../src && make
cd $here/output
timeout 30 ./execute_op
cd $here
verdict=`python3 scripts/verify_result.py output/output.bin output/golden.bin`
echo $verdict
