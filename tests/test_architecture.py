"""A kind has one home. `make lint` checks the other rules of docs/architecture.md."""

import ast

import pytest

from ascrun.core.recipe import Kind
from tests.kinds import KINDS
from tests.machine import CHECKOUT

HOMES = ("kinds", "project", "core")
# Pairing operators with callers; and a stored record, which has only the kind's name.
ELSEWHERE = {"planning/linking.py", "report/junit.py"}
NAMES = {kind.value for kind in Kind}


def names_a_kind(source):
    """By the enum, by one kind's module, or by holding something called kind against a kind's name."""
    for node in ast.walk(ast.parse(source)):
        text = ast.unparse(node) if isinstance(node, ast.Import | ast.ImportFrom | ast.Compare | ast.Match) else ""
        words = {it.value for it in ast.walk(node) if isinstance(it, ast.Constant)} if text else set()
        if isinstance(node, ast.Import | ast.ImportFrom):
            imported = {f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".") + "." for alias in node.names}
            modules = tuple(f"ascrun.kinds.{name}." for name in NAMES)
            if any(name.endswith(".Kind.") or name.startswith(modules) for name in imported):
                return True
        elif (isinstance(node, ast.Attribute) and node.attr == "Kind") or ("kind" in text and words & NAMES):
            return True
    return False


def test_few_files_outside_their_homes_name_a_kind():
    files = {str(path.relative_to(CHECKOUT / "ascrun")): path for path in CHECKOUT.glob("ascrun/**/*.py")}
    outside = {name: path for name, path in files.items() if name.partition("/")[0] not in HOMES}
    assert {name for name, path in outside.items() if names_a_kind(path.read_text())} == ELSEWHERE
    assert len(ELSEWHERE) <= 4


def test_each_kind_has_a_project_in_the_tests():
    assert set(KINDS) == NAMES


@pytest.mark.parametrize(
    "source",
    [
        "from ascrun.core.recipe import Kind as Sort",
        "recipe.Kind.LEGACY",
        "from ascrun.kinds import legacy",
        "from ascrun.kinds.caller import Caller",
        "import ascrun.kinds.leaf",
        "case.recipe.kind.value in ('leaf', 'source')",
        "record['kind'] == 'operator'",
        "match recipe.kind:\n    case 'legacy': pass",
    ],
)
def test_each_way_of_naming_one_is_noticed(source):
    assert names_a_kind(source)
