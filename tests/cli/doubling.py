"""A project that should double 64 numbers, in the many shapes that its checks can have."""

from tests.machine import program

GENERATOR = """import numpy as np
x = np.arange(1, 65, dtype=np.float32)
x.tofile("input/x.bin")
(x * 2).astype(np.float32).tofile("output/golden.bin")
"""
SECOND_GOLDEN = '(x * 3).astype(np.float32).tofile("output/golden2.bin")\n'
_HEAD = """#include <cmath>
float x[64], y[64];
void save(const char* name, int count = 64) { FILE* f = fopen(name, "wb"); fwrite(y, 4, count, f); fclose(f); }
void times(float factor) { for (int i = 0; i < 64; ++i) y[i] = x[i] * factor; }"""


def kernel(body):
    return program(f'fread(x, 4, 64, fopen("input/x.bin", "rb"));\n{body}', _HEAD)


def writes(*factors, more=""):
    """output.bin, output2.bin and so on."""
    names = ["output", *(f"output{number}" for number in range(2, 9))]
    saves = (f'times({factor}); save("output/{name}.bin");' for factor, name in zip(factors, names, strict=False))
    return kernel(" ".join([*saves, more]))


def verifier(check='print("test pass" if np.allclose(o, g) else "[ERROR] result error")', takes_files=True):
    names = "sys.argv[1], sys.argv[2]" if takes_files else '"output/output.bin", "output/golden.bin"'
    return f"import sys\nimport numpy as np\no, g = (np.fromfile(name, np.float32) for name in ({names}))\n{check}\n"


def readme(*blocks):
    return "".join(f"Then:\n```bash\n{block}\n```\n" for block in blocks)


def doubling(machine, main=None, files=None, name="sample"):
    """A file that is given as None is left out."""
    usual = {"main.asc": main or writes(2), "scripts/gen_data.py": GENERATOR, "scripts/verify_result.py": verifier()}
    return machine.project({path: text for path, text in {**usual, **(files or {})}.items() if text is not None}, name)
