"""Compare an output with its golden file: verify_result.py output/output.bin output/golden.bin"""

import sys

import numpy as np

if len(sys.argv) != 3:
    sys.exit(__doc__)
output, golden = (np.fromfile(path, np.int32) for path in sys.argv[1:])
if output.size != golden.size or not golden.size:
    print(f"the output has {output.size} elements, and the golden file {golden.size}\ntest failed!")
    sys.exit(1)

wrong = np.flatnonzero(output != golden)
for index in wrong[:5]:
    print(f"element {index} is {output[index]}, expected {golden[index]}")
print(f"{wrong.size} of {golden.size} elements are wrong\ntest failed!" if wrong.size else "test pass!")
sys.exit(1 if wrong.size else 0)
