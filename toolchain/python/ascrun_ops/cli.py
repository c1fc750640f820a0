"""The commands of ops_main.py. Users run the first three; the CMake functions run the others."""

import os
import sys
from pathlib import Path

from ascrun_bisheng import DriverError, NeedsRealCann, ToolFailed, limits

from . import MODE_VARIABLE, OperatorError, cann8, generate, home, kernels, msopgen, package
from .install import Install

_MAX_LOG_BYTES = 4 << 20


def main(arguments: list[str]) -> int:
    try:
        _dispatch(arguments)
    except ToolFailed as failure:
        return failure.exit_code
    except NeedsRealCann as refusal:
        print(refusal, file=sys.stderr)
        return 1
    except (DriverError, OSError) as error:
        print(f"[bundled] error: {error}", file=sys.stderr)
        return error.exit_code if isinstance(error, OperatorError) else 1
    except KeyboardInterrupt:
        return 130
    return 0


def _dispatch(arguments: list[str]) -> None:
    match arguments:
        case ["msopgen", *rest]:
            msopgen.main(rest)
        case ["host-libraries"]:
            _print_paths([str(Install().home() / "lib64")])
        case ["missing-parts", log]:
            with open(log, "rb") as file:
                if names := limits.missing_names(file.read(_MAX_LOG_BYTES)):
                    print(limits.refusal(names))
        case ["prepare", folder, mode]:
            _print_paths(home.prepare(Path(folder), mode))
        case ["generate", library, folder]:
            generate.generate(Path(library), Path(folder))
        case ["kernels", generated, tiling, base, output, skip, *units]:
            kernels.build_all(Path(generated), Path(tiling), Path(base), Path(output), units, skip_units=skip == "1")
        case ["pack", staged, output]:
            package.pack(Path(staged), Path(output), os.environ[MODE_VARIABLE])
        case [script, *rest] if script in cann8.SCRIPTS:
            cann8.SCRIPTS[script](rest)
        case _:
            raise OperatorError(f"unexpected arguments: {' '.join(arguments)}", 2)


def _print_paths(paths: list[str]) -> None:
    sys.stdout.buffer.write(os.fsencode("\n".join(paths) + "\n"))
