"""The `ascrun` command."""

from __future__ import annotations

import os
import signal
import sys
from types import FrameType
from typing import Annotated, NoReturn

import typer

from ascrun import __version__
from ascrun.cli import build, clean, compare, devices, doctor, env, init, listing, new, output, presets
from ascrun.core.errors import AscrunError, HostError, Terminated, UsageError

app = typer.Typer(
    name="ascrun",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_WORK, _PROJECT, _MACHINE = "Build and run", "Projects", "This machine"
app.command(rich_help_panel=_WORK)(build.build)
app.command(rich_help_panel=_WORK)(build.run)
app.command(rich_help_panel=_WORK)(clean.clean)
app.command(rich_help_panel=_WORK)(compare.compare)
app.command(rich_help_panel=_PROJECT)(new.new)
app.command("list", rich_help_panel=_PROJECT)(listing.list_cases)
app.command(rich_help_panel=_PROJECT)(init.init)
app.command(rich_help_panel=_PROJECT)(presets.presets)
app.command(rich_help_panel=_MACHINE)(doctor.doctor)
app.command(rich_help_panel=_MACHINE)(devices.devices)
app.command(rich_help_panel=_MACHINE)(env.env)

_TAKE_PROGRAM_ARGUMENTS = ("run",)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"ascrun {__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Build, run and check Ascend C operators with one command."""


def _terminate(number: int, _frame: FrameType | None) -> NoReturn:
    raise Terminated(number)


def _invoke(arguments: list[str], program_arguments: list[str]) -> int:
    command = typer.main.get_command(app)
    try:
        code = command.main(arguments, "ascrun", obj=tuple(program_arguments), standalone_mode=False)
    except typer.TyperException as error:
        if not arguments:
            return 0  # the help has been shown
        named = arguments[0] if not arguments[0].startswith("-") and "No such command" not in str(error) else ""
        message = getattr(error, "format_message", error.__str__)()
        raise UsageError(message, f"See `ascrun {named}{' ' * bool(named)}--help`.") from None
    return int(code or 0)


def main() -> NoReturn:
    arguments, program_arguments = sys.argv[1:], list[str]()
    if "--" in arguments and arguments[0] in _TAKE_PROGRAM_ARGUMENTS:
        split = arguments.index("--")
        arguments, program_arguments = arguments[:split], arguments[split + 1 :]
    output.prepare(as_json="--json" in arguments)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, _terminate)
    try:
        try:
            code = _invoke(arguments, program_arguments)
        except Terminated as stop:
            output.refuse(AscrunError(f"stopped by {signal.Signals(stop.signal_number).name}"))
            code = 128 + stop.signal_number
        except AscrunError as error:
            output.refuse(error)
            code = error.exit_code
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 128 + signal.SIGPIPE
    except OSError as error:
        output.refuse(HostError(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}"))
        code = HostError.exit_code
    sys.exit(code)
