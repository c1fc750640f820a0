"""Prints the commands, flags and Python API of whichever ascrun this Python imports, a fact on each line."""

import dataclasses
import inspect

import typer

import ascrun
from ascrun.cli.main import _application


def flags(command, name):
    yield f"command {name}"
    positional = [it for it in command.params if it.param_type_name == "argument"]
    for place, it in enumerate(positional):
        yield f"argument {name}: {place}, {'any number' if it.nargs == -1 else 'one'}"
        yield from [f"argument {name}: {place} may be left out"] * (not it.required)
    for it in (it for it in command.params if it not in positional):
        takes = "" if it.is_flag else " VALUE..." if it.multiple else " VALUE"
        yield from (f"flag {name} {spelling}{takes}" for spelling in it.opts)
    for word, inner in getattr(command, "commands", {}).items():
        yield from flags(inner, f"{name} {word}")


def parameters(name, callable_):
    for place, it in enumerate(inspect.signature(callable_).parameters.values()):
        position = "" if it.kind in (it.KEYWORD_ONLY, it.VAR_KEYWORD) else f" at {place}"
        optional = "" if it.default is it.empty else ", optional"
        yield f"parameter {name}: {it.name}{position}, {it.kind.description}{optional}"


def members(name, value):
    """Also of the objects that a case or a result holds."""
    yield from (f"attribute {name}.{attribute}" for attribute in dir(value) if attribute[0] != "_")
    for field in dataclasses.fields(value):
        if dataclasses.is_dataclass(inner := getattr(value, field.name)) and field.name != "case":
            yield from members(f"{name}.{field.name}", inner)


def api():
    yield from (f"export {name}" for name in ascrun.__all__ if getattr(ascrun, name))
    for name in ("plan", "build", "run", "Case", "Result", "AscrunError"):
        yield from parameters(name, getattr(ascrun, name))
    for it in ascrun.Status:
        yield f"status {it.name} is {it.value}, exits {it.exit_code()}, and {it.exit_code(strict=True)} when strict"
    result = ascrun.run("sample", mode="cpu")
    yield from (*members("Case", result.case), *members("Result", result), *members("Stage", result.stages[0]))
    yield from (f"attribute AscrunError.{name}" for name in dir(ascrun.AscrunError("")) if name[0] != "_")


print(*flags(typer.main.get_command(_application([])), "ascrun"), *api(), sep="\n")
