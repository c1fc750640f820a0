import sys

import numpy as np

actual, golden = (np.fromfile(path, np.float32) for path in sys.argv[1:])
print("test pass" if np.array_equal(actual, golden) else "[ERROR] result error")
