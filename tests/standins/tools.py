"""Stand-ins for msprof, mssanitizer and msdebug, with the faults of the real ones.

The real tools hook the runtime to learn of each launch. Here a test's program tells them, through `launch` in HOOK.
"""

import sys
from pathlib import Path

from tests.standins.cann import link, write

HERE = Path(__file__).parent
PLACES = {"msprof": "tools/profiler/bin", "mssanitizer": "tools/mssanitizer/bin", "msdebug": "tools/msdebug/bin"}

# `measure` is a time in microseconds for msprof, and for mssanitizer "clean" or the name of a fault.
HOOK = r"""
#ifdef STANDIN_INSTRUMENTED
#define INSTRUMENTED 1
#else
#define INSTRUMENTED 0
#endif
#define launch(kernel, measure) do { if (const char* path = getenv("STANDIN_LAUNCHES")) { \
    FILE* file = fopen(path, "a"); \
    fprintf(file, "%s\t%s\t%d\t%s:%d\n", kernel, measure, INSTRUMENTED, __FILE__, __LINE__); \
    fclose(file); } } while (0)
"""


def install(home):
    for name, place in PLACES.items():
        write(home / place / name, f"#!{sys.executable} -S\n" + (HERE / name).read_text().partition("\n")[2])
        (home / place / name).chmod(0o755)
        link(home / "bin" / name, f"../{place}/{name}")
    for soc in ("Ascend910B3", "Ascend910B4"):
        link(home / "tools/simulator" / soc, "Ascend910B1")
