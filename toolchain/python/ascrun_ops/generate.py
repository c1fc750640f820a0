"""What is generated from the host code while a project configures."""

from pathlib import Path

from . import aclnn, write
from .host_libraries import INTERFACE_VERSION
from .prototype import DESCRIPTION_FILE, HostCode

_GRAPH_FILES = ("op_proto.h", "op_proto.cc")


def generate(library: Path, folder: Path) -> None:
    files: dict[str, str] = {}
    try:
        files = _files_of(HostCode.of_library(library))
    finally:
        # CANN 8 projects go on after this step fails, and must not find an earlier run's files then.
        for pattern in ("aclnn_*.h", "aclnn_*.cpp", DESCRIPTION_FILE, *_GRAPH_FILES):
            for path in folder.glob(pattern):
                if path.name not in files:
                    path.unlink()
    for name, text in files.items():
        write(folder / name, text)


def _files_of(host: HostCode) -> dict[str, str]:
    files = dict.fromkeys(_GRAPH_FILES, "// Prototypes for graph mode, which needs real CANN.\n")
    files[DESCRIPTION_FILE] = host.text
    version = INTERFACE_VERSION
    for operator in host.operators.values():
        files[f"aclnn_{operator.file_name}.h"] = aclnn.header(operator)
        files[f"aclnn_{operator.file_name}.cpp"] = aclnn.source(operator, version)
    return files
