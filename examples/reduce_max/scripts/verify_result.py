"""Compare an output with its golden file: verify_result.py output/output.bin output/golden.bin"""

import sys
from pathlib import Path

import numpy as np


def find_problems(output_path: str, golden_path: str) -> list[str]:
    try:
        output_bytes, golden_bytes = Path(output_path).read_bytes(), Path(golden_path).read_bytes()
    except OSError as error:
        return [str(error)]
    if len(output_bytes) != len(golden_bytes) or not golden_bytes or len(golden_bytes) % 4:
        return [f"the output has {len(output_bytes)} bytes, and the golden file {len(golden_bytes)}"]

    output, golden = np.frombuffer(output_bytes, np.float32), np.frombuffer(golden_bytes, np.float32)
    # A maximum is one of the inputs, so it must match exactly. A NaN is unequal to everything.
    wrong = np.flatnonzero(output != golden)
    problems = [f"element {index} is {output[index]}, expected {golden[index]}" for index in wrong[:5]]
    return [*problems, f"{wrong.size} of {golden.size} elements are wrong"] if problems else []


def main() -> int:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    problems = find_problems(sys.argv[1], sys.argv[2])
    for problem in problems:
        print(problem)
    print("test failed!" if problems else "test pass!")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
