"""`ascrun new`."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ascrun.cli import output
from ascrun.cli.options import Json


def new(
    name: Annotated[Path, typer.Argument(help="The folder to create.")],
    template: Annotated[str, typer.Option("--template", "-t", help="The example to start from.")] = "add",
    json: Json = False,
) -> int:
    """Start a project from one of the examples."""
    from ascrun.project import templates

    templates.create(name, template)
    output.say(f"created {name}. Next: ", (f"ascrun run {shlex.quote(str(name))}", "bold"))
    output.document({"path": name.absolute(), "template": template})
    return 0
