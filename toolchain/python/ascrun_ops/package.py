"""Packing a staged tree into a .run file: a shell script, followed by a gzipped tar archive."""

import gzip
import hashlib
import io
import json
import shutil
import tarfile
from pathlib import Path

from . import HOME, OperatorError, write

VERSION_INFO = "custom_opp_compiler_version=bundled\n"


def pack(staged: Path, output: Path, mode: str) -> None:
    output.unlink(missing_ok=True)
    vendors = sorted(path for path in staged.glob("packages/vendors/*") if path.is_dir())
    if len(vendors) != 1:
        raise OperatorError(f"a package needs one folder in packages/vendors; see {staged}")
    # Never the script that a project has checked in: CANN's would put this package into a real install.
    installer = staged / "install.sh"
    installer.unlink(missing_ok=True)  # it may be a link to the user's file
    shutil.copyfile(HOME / "installer" / "install.sh", installer)
    installer.chmod(0o755)
    _require_kernels(vendors[0] / "op_impl/ai_core/tbe")
    write(vendors[0] / "bundled.info", f"format=1\nmode={mode}\n")
    write(vendors[0] / "version.info", VERSION_INFO)

    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for entry in sorted(staged.iterdir()):
            tar.add(entry, entry.name, filter=_anonymous)
    payload = gzip.compress(archive.getvalue(), compresslevel=4, mtime=0)
    header = (HOME / "installer" / "header.sh").read_text(encoding="utf-8")
    header = header.replace("@BYTES@", str(len(payload))).replace("@SHA256@", hashlib.sha256(payload).hexdigest())
    partial = output.with_name(f".{output.name}.partial")
    partial.write_bytes(header.encode() + payload)
    partial.chmod(0o755)
    partial.replace(output)


def _require_kernels(tbe: Path) -> None:
    """A CANN 8 project builds its package whether or not its kernels compiled."""
    listed = [(path.parent.name, json.loads(path.read_bytes())) for path in tbe.glob("config/*/aic-*-ops-info.json")]
    if not any(operators for _, operators in listed):
        raise OperatorError("the package would hold no operator")
    for unit, operators in listed:
        for name, info in operators.items():
            folder = tbe / "kernel" / unit / info["opFile"]["value"]
            if len(list(folder.glob("*.o"))) != len((info.get("output0") or info["input0"])["dtype"].split(",")):
                raise OperatorError(f"the kernels of {name} for {unit} are missing; build the target `binary` first")


def _anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    """The same files give the same package, whoever builds it and whenever."""
    entry.uid = entry.gid = entry.mtime = 0
    entry.uname = entry.gname = ""
    entry.mode = 0o755 if entry.isdir() or entry.mode & 0o100 else 0o644
    return entry
