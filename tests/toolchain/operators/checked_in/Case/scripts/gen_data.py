import os

import numpy as np

os.makedirs("input", exist_ok=True)
os.makedirs("output", exist_ok=True)
x = np.arange(-16, 16, dtype=np.float32)
x.tofile("input/x.bin")
np.float32(2.5).tofile("input/floor.bin")
np.fmax(x, np.float32(2.5)).tofile("output/golden.bin")
