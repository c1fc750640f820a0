"""The cases of a test that runs one at a time, as `test_op.py 3`."""

from __future__ import annotations

import ast
import re

from ascrun.project.scripts import last_name, syntax_tree

_CASE = re.compile(r"(?i)case[_ ]?\d{1,6}")
_PREFIX = re.compile(r"(?i)(case[_ ]?)(%[sd]|\{\d*\})?")
_CASE_FUNCTION = re.compile(r"(?i)test\w*case_?(\d{1,6})")
_CHANGES = ("update", "setdefault")


def arguments(text: str) -> list[str] | None:
    """The argument for each case. None where there may be cases that the text does not show."""
    tree = syntax_tree(text)
    nodes = list(ast.walk(tree)) if tree else []
    texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    keys = _table_keys(nodes)
    if keys is None:
        return None
    # With 'case' + argv[1] it takes the number, and otherwise the whole key.
    prefixes = sorted((match[1] for it in texts if (match := _PREFIX.fullmatch(it))), reverse=True)
    found = [next((key[len(it) :] for it in prefixes if key.startswith(it)), key) for key in keys] or _branches(nodes)
    if found == []:
        functions = (_CASE_FUNCTION.fullmatch(node.name) for node in nodes if isinstance(node, ast.FunctionDef))
        found = [match[1] for match in functions if match]
    return sorted(set(found), key=lambda word: (len(word), word)) if found else None


def _table_keys(nodes: list[ast.AST]) -> list[str] | None:
    """Those of the tables that are named for cases, or have a key such as `case1`."""
    keys: list[ast.expr | None] = []
    tables = set()
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            name = last_name(node.targets[0] if isinstance(node, ast.Assign) else node.target)
            is_named = re.search(r"(?i)cases|case_(data|table|dict|list)", name)
            if isinstance(node.value, ast.Dict):
                if is_named or any(_CASE.fullmatch(str(getattr(key, "value", ""))) for key in node.value.keys):
                    keys += node.value.keys
                    tables.add(name)
            elif is_named:
                return None
    for node in nodes:
        match node:
            case ast.Subscript(table, key, ast.Store()) if last_name(table) in tables:
                keys.append(key)
            case ast.Attribute(table, method) if method in _CHANGES and last_name(table) in tables:
                return None
            case ast.AugAssign(table) if last_name(table) in tables:
                return None
    literal = [str(key.value) for key in keys if isinstance(key, ast.Constant)]
    return literal if len(literal) == len(keys) else None


def _branches(nodes: list[ast.AST]) -> list[str] | None:
    """The values for which `argv[1]`, or a name for it, has a branch. None if other values do something too."""
    assigned = [it for it in nodes if isinstance(it, ast.Assign) and _is_argument(it.value)]
    aliases = {last_name(it.targets[0]) for it in assigned}

    def is_argument(node: ast.AST) -> bool:
        return _is_argument(node) or (isinstance(node, ast.Name) and node.id in aliases)

    values: list[ast.expr] = []
    accounted: list[ast.AST] = [*assigned, *(it for it in nodes if _is_report(it))]
    for node in nodes:
        match node:
            case ast.If(ast.Compare(left, [ast.Eq() | ast.In()], [right]), body, rest) if is_argument(left):
                if not all(isinstance(it, ast.If) or _is_report(it) for it in rest):
                    return None
                values += getattr(right, "elts", [right])
                accounted += [left, *body]
    inside = {id(part) for node in accounted for part in ast.walk(node)}
    is_used_otherwise = any(is_argument(node) and id(node) not in inside for node in nodes)
    literal = [str(item.value) for item in values if isinstance(item, ast.Constant)]
    return None if values and (is_used_otherwise or len(literal) < len(values)) else literal


def _is_report(node: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Call(function, given)) if last_name(function) in ("print", "exit"):
            return not any(isinstance(part, ast.Call) for it in given for part in ast.walk(it))
    return isinstance(node, ast.Raise)


def _is_argument(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name("int" | "str"), [inner]) | ast.IfExp(body=inner):
            return _is_argument(inner)
        case ast.Subscript(value, ast.Constant(1)):
            return last_name(value) == "argv"
    return False
