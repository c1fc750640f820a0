import sys

import numpy as np

result, golden = np.fromfile(sys.argv[1], np.float32), np.fromfile(sys.argv[2], np.float32)
print("test pass" if np.array_equal(result, golden) else "[ERROR] result error")
