"""Write the inputs and output/golden.bin under the working folder."""

from pathlib import Path

import numpy as np

M, N, K = 512, 256, 192

rng = np.random.default_rng(0)
a = rng.uniform(-1, 1, (M, K)).astype(np.float16)
b = rng.uniform(-1, 1, (K, N)).astype(np.float16)
bias = rng.uniform(-4, 4, N).astype(np.float32)
golden = np.maximum(a.astype(np.float64) @ b.astype(np.float64) + bias, 0).astype(np.float32)

for path, values in {"input/a": a, "input/b": b, "input/bias": bias, "output/golden": golden}.items():
    Path(path).parent.mkdir(exist_ok=True)
    values.tofile(f"{path}.bin")
