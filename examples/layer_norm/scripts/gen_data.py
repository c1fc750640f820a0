"""Write the inputs and output/golden.bin under the working folder: gen_data.py [ROWSxCOLUMNS]"""

import sys
from pathlib import Path

import numpy as np

EPSILON = 1e-5

rows, columns = map(int, (sys.argv[1] if len(sys.argv) > 1 else "200x1000").split("x"))
rng = np.random.default_rng(0)
# Each row has its own mean, far from zero, so sums in half are wrong, and so is another row's mean.
x = (rng.normal(size=(rows, columns)) + rng.uniform(-50, 50, (rows, 1))).astype(np.float16)
gamma, beta = rng.uniform(0.5, 2, (2, columns)).astype(np.float16)

exact = x.astype(np.float64)
normal = (exact - exact.mean(axis=1, keepdims=True)) / np.sqrt(exact.var(axis=1, keepdims=True) + EPSILON)
golden = (normal * gamma + beta).astype(np.float16)

for path, values in {"input/x": x, "input/gamma": gamma, "input/beta": beta, "output/golden": golden}.items():
    Path(path).parent.mkdir(exist_ok=True)
    values.tofile(f"{path}.bin")
