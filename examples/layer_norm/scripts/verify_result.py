"""Compare an output with its golden file: verify_result.py output/output.bin output/golden.bin"""

import sys

import numpy as np

if len(sys.argv) != 3:
    sys.exit(__doc__)
output, golden = (np.fromfile(path, np.float16) for path in sys.argv[1:])
if output.size != golden.size or not golden.size:
    print(f"the output has {output.size} elements, and the golden file {golden.size}\ntest failed!")
    sys.exit(1)

# Two steps of a half, and float's error where the result is near zero. A NaN is close to nothing.
wrong = np.flatnonzero(~np.isclose(output.astype(np.float32), golden.astype(np.float32), rtol=2e-3, atol=2e-4))
for index in wrong[:5]:
    print(f"element {index} is {output[index]}, expected {golden[index]}")
print(f"{wrong.size} of {golden.size} elements are wrong\ntest failed!" if wrong.size else "test pass!")
sys.exit(1 if wrong.size else 0)
