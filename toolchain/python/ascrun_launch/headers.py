"""The aclrtlaunch_<kernel>.h of a library, from the declarations that bisheng left in its objects."""

import hashlib
import os
import re
from pathlib import Path

from ascrun_bisheng.entries import DECLARATION_MARK
from ascrun_ops import write

_DECLARATION = re.compile(re.escape(DECLARATION_MARK) + rb"(uint32_t (aclrtlaunch_\w+)\([^\0]*)\0")
_COMMON = """\
// Generated. It changes with the declarations beside it: {digest}
#pragma once

#include "acl/acl_base.h"

#ifndef ACLRT_LAUNCH_KERNEL
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#endif
"""


def write_all(folder: Path, objects: list[Path]) -> None:
    files = {
        f"{name.decode()}.h": f'#pragma once\n\n#include "aclrtlaunch.h"\n\nextern "C" {os.fsdecode(declaration)};\n'
        for path in objects
        for declaration, name in _DECLARATION.findall(path.read_bytes())
    }
    digest = hashlib.sha256(os.fsencode(repr(sorted(files.items())))).hexdigest()[:16]
    for path in folder.glob("aclrtlaunch_*.h"):
        if path.name not in files:
            path.unlink()
    for name, text in {**files, "aclrtlaunch.h": _COMMON.format(digest=digest)}.items():
        write(folder / name, text)
