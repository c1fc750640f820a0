"""The tools of an operator project: msopgen, and the steps from host and kernel code to a .run package."""

from pathlib import Path

import ascrun_bisheng
from ascrun_bisheng import limits

HOME = Path(ascrun_bisheng.HOME)

# Set for every step of a build by the launchers that `home` writes.
MODE_VARIABLE = "ASCRUN_OPERATOR_MODE"


class OperatorError(ascrun_bisheng.DriverError):
    """Says what is wrong with a project. msopgen has an exit code for each kind of mistake."""

    def __init__(self, message: str, exit_code: int = 1) -> None:
        super().__init__(message)
        self.exit_code = exit_code


class Unsupported(ascrun_bisheng.NeedsRealCann):
    """A correct project that needs a part of CANN which is not implemented."""

    def __init__(self, what: str) -> None:
        super().__init__(limits.refusal([what]))


def write(path: Path, text: str, *, executable: bool = False) -> None:
    """Leave a file that is up to date untouched, so that make does not rebuild what depends on it."""
    data = text.encode(errors="surrogateescape")
    if not path.is_file() or path.read_bytes() != data:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    if executable:
        path.chmod(0o755)
