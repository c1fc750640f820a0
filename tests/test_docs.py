"""The manual names every key and command, and its links and examples work."""

import re

import pytest

from ascrun.cli.main import _COMMANDS
from ascrun.project import config, schema
from docs import config_reference
from tests.machine import CHECKOUT

PAGES = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")]


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_config_examples(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists() and (not anchor or anchor in anchors(linked)), (target, anchor)
    for example in re.findall(r"(?s)```toml\n(.*?)```", page.read_text()):
        assert config.parse(example, page).values


def test_every_page_is_in_both_readmes():
    for readme in CHECKOUT.glob("README*.md"):
        assert [page.name for page in CHECKOUT.glob("docs/*.md") if f"docs/{page.name}" not in readme.read_text()] == []


def test_the_options_in_the_manual_are_those_of_the_settings():
    page = config_reference.PAGE.read_text()
    stale = page.replace("| `device_count` |", "| `cards` |")
    assert page == config_reference.updated(stale) != stale, "run `make docs`"


def test_every_key_and_command_is_documented():
    reference, manual = (CHECKOUT / "docs/config.md").read_text(), "".join(page.read_text() for page in PAGES)
    tables = {"project": schema.PROJECT, "scenarios": schema.SCENARIOS, "commands": schema.COMMANDS}
    keys = [*(schema.FILE.keys() - tables.keys()), *(f"{name}.{key}" for name, keys in tables.items() for key in keys)]
    assert [key for key in keys if f"`{key}`" not in reference] == []
    assert [key for key in (*schema.TEST, *schema.HINT) if key not in manual] == []
    assert [name for name in _COMMANDS if f"ascrun {name}" not in manual] == []
