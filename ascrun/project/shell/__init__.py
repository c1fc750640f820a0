"""Shell commands in a README or a run.sh, read as data. Nothing here is ever executed."""

from ascrun.project.shell.command import ShellCommand
from ascrun.project.shell.reader import MAX_TURNS, commands, script
from ascrun.project.shell.syntax import MAX_LINE, PROJECT
from ascrun.project.shell.variables import VARIABLE, expand, positional

__all__ = ["MAX_LINE", "MAX_TURNS", "PROJECT", "VARIABLE", "ShellCommand", "commands", "expand", "positional", "script"]
