"""An operator's JSON against the definition in its host code. The package follows the code, whatever the JSON says."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ascrun.core.errors import UsageError
from ascrun.core.recipe import Recipe
from ascrun.core.resources import preset_data
from ascrun.project import op_json, operators

_CLASS = re.compile(r"\b(?:class|struct)\s+(\w+)(?:\s+final)?\s*:\s*(?:public\s+)?(?:\w+::)*OpDef\b")
_DECLARATION = re.compile(r'(?<![\w.])(Input|Output|Attr)\s*\(\s*(?:"(\w+)"\s*\))?([^;]*);')
_LISTS = {"Input": ("input_desc", "inputs"), "Output": ("output_desc", "outputs"), "Attr": ("attr", "attributes")}


def disagreements(recipe: Recipe) -> list[str]:
    """Only in what both state plainly."""
    if recipe.definition is None:
        return []
    try:
        entries = {entry["op"]: entry for entry in op_json.read(recipe.definition)}
    except UsageError:
        return []  # the build reports that
    found = []
    for source in operators.code_in(recipe.overlays):
        parts = _CLASS.split(source.code)
        for name, body in zip(parts[1::2], parts[2::2], strict=True):
            differences = _differences(entries[name], body.partition("OP_ADD")[0]) if name in entries else ()
            place = f"{recipe.definition.name} disagrees with {source.path.name}, which the package follows"
            found += [f"{place}: {text}" for text in differences]
    return found


def _differences(entry: op_json.Entry, body: str) -> Iterator[str]:
    declared = _DECLARATION.findall(body)
    if not declared or not all(name for _, name, _ in declared):
        return
    for call, (key, noun) in _LISTS.items():
        # A later statement for the same name is for one chip, or adds to the first.
        coded = {name: "" for kind, name, _ in declared if kind == call}
        coded.update({name: rest for kind, name, rest in reversed(declared) if kind == call})
        stated = {item["name"]: item for item in entry[key]}
        if list(stated) != list(coded):
            yield f"the {noun} are {_listed(stated)} in the JSON, and {_listed(coded)} in the code"
            continue
        for name, rest in coded.items():
            need = re.search(r"(?:Param|Attr)Type\s*\(\s*(?:\w+::)*(REQUIRED|OPTIONAL|DYNAMIC)", rest)
            if need and need[1].lower() != stated[name]["param_type"]:
                yield f"{name} is {stated[name]['param_type']} in the JSON, and {need[1].lower()} in the code"
            yield from _type_difference(name, stated[name]["type"], rest)


def _type_difference(name: str, stated: str | list[str], rest: str) -> Iterator[str]:
    if isinstance(stated, str):
        given = re.search(r"\.((?:List){0,2}(?:Int|Float|Bool|String))\s*\(", rest)
        wanted = {stated.replace("_", "").lower().replace("string", "str")}
        coded = {given[1].lower().replace("string", "str")} if given else set()
    else:
        given = re.search(r"\.DataType(?:List)?\s*\(\s*\{([^}]*)\}", rest)
        names = preset_data("operators")["type_names"]
        coded = {word.lower() for word in re.findall(r"\bDT_(\w+)", given[1])} if given else set()
        is_group = set(stated) & set(preset_data("operators")["type_groups"])
        wanted = coded if is_group else {names.get(word, word) for word in stated}
    if coded and coded != wanted:
        yield f"{name} is {_listed(sorted(wanted))} in the JSON, and {_listed(sorted(coded))} in the code"


def _listed(names: Iterable[str]) -> str:
    return ", ".join(names) or "none"
