"""What a project's Python scripts take and need, read from their syntax tree."""

from __future__ import annotations

import ast
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ascrun.core.files import UnreadableFile, is_dir, is_file, read_text, signature
from ascrun.core.recipe import Origin


class Parameter(NamedTuple):
    """One argparse argument."""

    names: tuple[str, ...]
    required: bool
    choices: tuple[str, ...]
    origin: Origin

    @property
    def positional(self) -> bool:
        return not self.names[0].startswith("-")


@dataclass(eq=False)
class Script:
    """What one Python file takes and needs."""

    path: Path
    parameters: list[Parameter] = field(default_factory=list)
    argv_count: int = 0  # the highest sys.argv index that it reads
    imports: dict[str, Origin] = field(default_factory=dict)  # those that happen on every run
    modules: set[str] = field(default_factory=set)  # every name that it imports, anywhere
    strings: list[str] = field(default_factory=list)  # without docstrings
    names: set[str] = field(default_factory=set)
    test_functions: bool = False
    parsed: bool = True
    problem: str = ""  # why it could not be read at all
    begins_with_numpy: bool = False  # nothing that could affect NumPy comes before its import
    prepends_to_path: bool = False

    @property
    def runs_itself(self) -> bool:
        return not self.test_functions or "__name__" in self.names


def syntax_tree(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def read(path: Path) -> Script:
    return _read(path, signature(path))


@lru_cache(maxsize=256)
def _read(path: Path, _version: str) -> Script:
    try:
        return parse(read_text(path), path)
    except UnreadableFile as error:
        return Script(path, parsed=False, problem=f"{error.message}, so its arguments and modules are not known")


def parse(text: str, path: Path) -> Script:
    tree = syntax_tree(text)
    if tree is None:
        # Perhaps syntax newer than our Python. Quoted text outside comments is still worth having.
        lines = (line for line in text.splitlines() if not line.lstrip().startswith("#"))
        strings = [part for line in lines for part in line.replace("'", '"').split('"')[1::2]]
        return Script(path, strings=strings, parsed=False)
    script = Script(path, begins_with_numpy=_begins_with_numpy(tree))
    for statement in tree.body:
        _note_statement(script, statement)
    for node in _nodes(tree):
        _note_node(script, node)
    script.parameters.sort(key=lambda parameter: parameter.origin.line)
    return script


def _nodes(tree: ast.Module) -> list[ast.AST]:
    """In the order of ast.walk, which takes three times as long. Docstrings are left out."""
    nodes: list[ast.AST] = [tree]
    for node in nodes:
        if type(node) is ast.Expr and type(node.value) is ast.Constant:
            continue
        for value in vars(node).values() if type(node) not in (ast.Name, ast.Constant) else ():
            if type(value) is list:
                nodes += [item for item in value if isinstance(item, ast.AST)]
            elif type(value) is not int and isinstance(value, ast.AST) and value._fields:
                nodes.append(value)
    return nodes


def _note_node(script: Script, node: ast.AST) -> None:
    if type(node) is ast.Name:
        script.names.add(node.id)
    elif type(node) is ast.Constant:
        script.strings += [node.value] if isinstance(node.value, str) else []
    elif type(node) is ast.Attribute:
        script.names.add(node.attr)
        script.prepends_to_path |= _prepends_to_path(node)
    elif type(node) is ast.Subscript or type(node) is ast.Assign:
        script.prepends_to_path |= _prepends_to_path(node)
        script.names.update(["argv[0]"] if type(node) is ast.Subscript and _is_own_name(node) else [])
        script.argv_count = max(script.argv_count, _highest_argument(node))
    elif type(node) is ast.Call and last_name(node.func) == "add_argument":
        _note_parameter(script, node)
    elif type(node) is ast.Import or type(node) is ast.ImportFrom:
        dotted = (getattr(node, "module", None) or "", *(alias.name for alias in node.names))
        script.modules.update(part for name in dotted for part in name.split("."))


def _is_own_name(node: ast.Subscript) -> bool:
    return last_name(node.value) == "argv" and isinstance(node.slice, ast.Constant) and node.slice.value == 0


def _imported(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.Import):
        return [alias.name.partition(".")[0] for alias in statement.names]
    if isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
        return [statement.module.partition(".")[0]]
    return []


def _begins_with_numpy(tree: ast.Module) -> bool:
    for statement in tree.body:
        if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
            for module in _imported(statement) or [""]:
                if module not in sys.stdlib_module_names:
                    return module == "numpy"
    return False


def _prepends_to_path(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(changed, "insert") | ast.Subscript(changed, ctx=ast.Store()):
            return last_name(changed) == "path"
        case ast.Attribute(owner, "path", ast.Store()):
            return last_name(owner) == "sys"
    return False


def last_name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _highest_argument(node: ast.Subscript | ast.Assign) -> int:
    """For `argv[2]`, `argv[1:3]`, `a, b = argv[1:]` and `_, a, b = argv` it is 2."""
    match node:
        case ast.Subscript(value, ast.Constant(int(index))) if last_name(value) == "argv":
            return index
        case ast.Subscript(value, ast.Slice(upper=ast.Constant(int(end)))) if last_name(value) == "argv":
            return end - 1
        case ast.Assign([ast.Tuple(names)], ast.Subscript(value, ast.Slice(upper=None))) if last_name(value) == "argv":
            return len(names)
        case ast.Assign([ast.Tuple(names)], value) if last_name(value) == "argv":
            return len(names) - 1
    return 0


def _note_statement(script: Script, statement: ast.stmt) -> None:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        script.test_functions |= statement.name.startswith(("test_", "Test"))
    # After sys.path is changed, an import may be of a module that is not installed anywhere.
    is_call = isinstance(statement, ast.Expr) and not isinstance(statement.value, ast.Constant)
    may_call = is_call or isinstance(statement, ast.If | ast.For | ast.Try | ast.With)
    if may_call and "attr='path'" in ast.dump(statement) and "id='sys'" in ast.dump(statement):
        script.names.add("sys.path")
    if "sys.path" not in script.names:
        for module in _imported(statement):
            script.imports.setdefault(module, Origin(script.path, statement.lineno))


def _note_parameter(script: Script, call: ast.Call) -> None:
    names = tuple(str(node.value) for node in call.args if isinstance(node, ast.Constant) and node.value)
    if not names:
        return
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    stated = keywords.get("required")
    optional = names[0].startswith("-") or "nargs" in keywords
    required = bool(stated.value) if isinstance(stated, ast.Constant) else not optional
    script.parameters.append(
        Parameter(names, required, _choices(keywords.get("choices")), Origin(script.path, call.lineno))
    )


def _choices(node: ast.expr | None) -> tuple[str, ...]:
    if isinstance(node, ast.List | ast.Tuple):
        return tuple(str(item.value) for item in node.elts if isinstance(item, ast.Constant))
    if isinstance(node, ast.Call) and last_name(node.func) == "range":
        bounds = [item.value for item in node.args if isinstance(item, ast.Constant) and isinstance(item.value, int)]
        if 0 < len(bounds) == len(node.args) <= 2:
            return tuple(map(str, range(*bounds)[:256]))
    return ()


def with_helpers(path: Path) -> list[Script]:
    """The script, and the modules and packages beside it that it imports."""
    found = {path: read(path)}
    queue = [path]
    while queue:
        user = found[queue.pop()]
        for module in user.imports:
            package = (path.parent / module / f"{name}.py" for name in ("__init__", *sorted(user.modules)))
            candidates = [path.parent / f"{module}.py", *(package if is_dir(path.parent / module) else ())]
            for helper in (it for it in candidates if it not in found and is_file(it)):
                found[helper] = read(helper)
                queue.append(helper)
    return list(found.values())


def third_party_modules(path: Path) -> dict[str, Origin]:
    return modules_of(with_helpers(path))


def modules_of(parts: Sequence[Script]) -> dict[str, Origin]:
    """Those that are neither standard nor beside the first part."""
    folder = parts[0].path.parent
    return {
        module: origin
        for script in parts
        for module, origin in script.imports.items()
        if module not in sys.stdlib_module_names
        and not is_file(folder / f"{module}.py")
        and not is_dir(folder / module)
    }
