"""`ascrun env`."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

from ascrun.cli import options, output
from ascrun.cli.options import Flags, Json


@options.shared("cann", "device", "prefix")
def env(flags: Flags, json: Json = False) -> int:
    """Print the environment of the toolchain and your operators, for a shell: eval "$(ascrun env)"."""
    from ascrun.cann import environment
    from ascrun.deploy import installed
    from ascrun.devices import select
    from ascrun.planning.planner import Planner

    planner = Planner(options.request([Path()], flags))
    settings = planner.settings()
    toolchain = planner.default_toolchain()
    wanted = environment.load(toolchain)
    # Every package's library has one name, and the loader takes the first: so that of this folder's project.
    packages = installed.nearest_first(installed.usable(settings.prefix, toolchain), Path.cwd())
    wanted.update(installed.variables(packages, wanted))
    if devices := settings.device:
        select.check_within_mask(devices)
        wanted.update(select.mask_for(devices))
    changed, dropped = environment.difference(os.environ, wanted)
    if json:
        output.document({"toolchain": toolchain.to_json(), "set": changed, "unset": dropped})
    else:
        lines = [
            *(f"unset {name}" for name in dropped),
            *(f"export {name}={shlex.quote(value)}" for name, value in changed.items()),
        ]
        output.verbatim(lines)
    return 0
