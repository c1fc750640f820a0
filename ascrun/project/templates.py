"""New projects, copied from the examples."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from ascrun.core.errors import UsageError, suggest
from ascrun.core.files import entries, is_dir
from ascrun.core.resources import shipped

_ALIASES = {"kernel": "add", "operator": "reduce_sum_op"}


def create(folder: Path, template: str) -> None:
    examples = {path.name: path for path in entries(shipped("examples")) if is_dir(path) and path.name[0] not in "._"}
    examples.update({alias: examples[name] for alias, name in _ALIASES.items()})
    name = template.lower().replace("-", "_")
    if name not in examples:
        raise UsageError(f"there is no template {template!r}", suggest(name, examples))
    if entries(folder) or (os.path.lexists(folder) and not is_dir(folder)):
        raise UsageError(f"{folder} already exists", "Choose another name.")
    # File by file: the installed examples may be read-only, and the copies must not be.
    for top, folders, files in os.walk(examples[name]):
        folders[:] = [part for part in folders if part not in ("build", "__pycache__")]
        target = folder / Path(top).relative_to(examples[name])
        target.mkdir(parents=True, exist_ok=True)
        for file in files:
            shutil.copyfile(Path(top, file), target / file)
    (folder / ".gitignore").write_text("build/\n")
