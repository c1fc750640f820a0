import numpy as np

x = np.arange(1, 257, dtype=np.float32)
x.tofile("input/x.bin")
(3 * x).tofile("output/golden.bin")
