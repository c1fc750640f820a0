"""`ascrun new`."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from ascrun.cli import output
from ascrun.cli.options import Json


def new(
    name: Annotated[Path, typer.Argument(help="The folder to create.")],
    template: Annotated[
        str, typer.Option("--template", "-t", help="add, operator, or another of the examples.")
    ] = "add",
    json: Json = False,
) -> int:
    """Start a project from one of the examples."""
    from ascrun.project import operators, templates

    templates.create(name, template)
    verb = "deploy" if operators.definitions(name, os.listdir(name)) else "run"
    output.say(f"created {name}. Next: ", (f"ascrun {verb} {shlex.quote(str(name))}", "bold"))
    output.document({"path": name.absolute(), "template": template})
    return 0
