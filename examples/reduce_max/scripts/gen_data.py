"""Write input/input_x.bin and output/golden.bin under the working folder."""

from pathlib import Path

import numpy as np

ROWS, COLUMNS = 32, 136


def main() -> None:
    x = np.random.default_rng(0).uniform(-10, 10, (ROWS, COLUMNS)).astype(np.float32)
    # Every row holds some column's maximum, so a kernel that skips a row is wrong.
    x[np.arange(ROWS), np.arange(ROWS)] += 20
    # Some columns are wholly negative, so a kernel that starts from zero is wrong.
    x[:, -8:] -= 20

    for folder in ("input", "output"):
        Path(folder).mkdir(exist_ok=True)
    x.tofile("input/input_x.bin")
    x.max(axis=0).tofile("output/golden.bin")


if __name__ == "__main__":
    main()
