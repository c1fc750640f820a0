"""Telling a program that needs real CANN from one that has a mistake."""

import os
import re

from . import HOME

UNIMPLEMENTED = os.path.join(HOME, "unimplemented.txt")
_MAX_NAMED = 8

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_ERROR = re.compile(r"^(?:.*?: )??(?:fatal )?error: (.*)|ld[\w.-]*: (cannot find .*)", re.MULTILINE)
_SUGGESTION = re.compile(r"; did you mean .*")
# What g++, clang++ and the linker say of a name that nothing declares.
_UNKNOWN = re.compile(
    r"""
      '(?:[\w:]*::)?(\w+)'\ (?:was\ not\ declared|has\ not\ been\ declared|is\ not\ a\ (?:member|type|namespace|templ)
                              |(?:in\ .*\ )?does\ not\ name\ a)
    | (?:member\ named|type\ named|template\ named|undeclared\ identifier|unknown\ type\ name|incomplete\ type
         |no\ arguments\ to)\ '(?:const\ |struct\ )*(?:\w+::)*(\w+)'
    | ^'?([\w./]+)(?::\ No\ such\ file|'\ file\ not\ found)
    | cannot\ find\ (-l\w+)
    """,
    re.VERBOSE,
)
_REFUSAL = re.compile(r'needs real CANN: ([^"\n]+)|^"?(\w+) needs real CANN')
_SOURCE_LINE = re.compile(r"^ *\d+ \| (.*)", re.MULTILINE)
# CANN's compiler lets a host function and an __aicore__ one have the same name and parameters.
_REDEFINITION = re.compile(r"error: redefinition of .*\n *\d+ \| (.*)\n.*\n.*note: .*previous.*\n *\d+ \| (.*)")


def missing_names(diagnostics: bytes) -> list[str]:
    """The parts of CANN that the errors of a compiler or linker show a program to need."""
    text = _COLOUR.sub("", diagnostics.decode(errors="replace")).replace("\u2018", "'").replace("\u2019", "'")
    listed = _read_list()
    names: list[str] = []
    for match in _ERROR.finditer(text):
        message = _SUGGESTION.sub("", match[1] or match[2] or "")
        names += ["".join(groups) for groups in _REFUSAL.findall(message)]
        names += [name for groups in _UNKNOWN.findall(message) for name in groups if listed.fullmatch(name)]
    if any(("__aicore__" in new) != ("__aicore__" in old) for new, old in _REDEFINITION.findall(text)):
        names.append("overloading by __aicore__")
    # An unknown keyword only garbles the syntax, so no message names it. It is in the line that the message quotes.
    keywords = [word for line in _SOURCE_LINE.findall(text) for word in re.findall(r"\b__\w+__\b", line)]
    # Constants such as MTE1_M say least, so they come last.
    return sorted(dict.fromkeys([*filter(listed.fullmatch, keywords), *names]), key=str.isupper)


def refusal(names: list[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return f"[bundled] needs real CANN: {', '.join(names[:_MAX_NAMED])}{more}"


def _read_list() -> re.Pattern[str]:
    with open(UNIMPLEMENTED, encoding="utf-8") as file:
        words = [word for line in file for word in line.partition("#")[0].split()]
    return re.compile("|".join(re.escape(word).replace(r"\*", r"[\w./]*") for word in words))
