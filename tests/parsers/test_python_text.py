"""Build files of extensions, their tests' cases, and what pip prints."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascrun.core.resources import preset_data
from ascrun.launch.python import known_modules, pip_text
from ascrun.project import library_script, numbered_cases, setup_script

NAMES = st.from_regex(r"[a-z][a-z0-9]{0,8}", fullmatch=True).map("m{}".format)
NUMBERS = st.lists(st.integers(0, 999), min_size=1, max_size=12, unique=True)
PIECES = [
    *(
        "setup(",
        "ext_modules=",
        "Extension(",
        "name=",
        "[",
        "]",
        "{",
        "}",
        ")",
        ",",
        ":",
        "=",
        "\n",
        " ",
        "'case1'",
        "x",
    ),
    *(
        "cases",
        "sys.argv[1]",
        "if ",
        "==",
        "bisheng ",
        "-shared ",
        "$(",
        "$x",
        '"',
        "[project]",
        "[build-system]",
        "\0",
    ),
]


@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_can_be_read(text):
    for parse in (setup_script.of_setup, setup_script.of_pyproject, numbered_cases.arguments):
        assert parse(text) is None or parse(text)
    assert (build := library_script.parse(text, Path("run.sh"))) is None or build.commands
    assert pip_text.complaint(text) and all(pip_text.versions(text))


@given(NAMES, NAMES, NAMES)
def test_the_names_that_a_setup_builds(one, two, three):
    text = (
        f"N = '{one}.sub'\nsetuptools.setup(name='{two}-x', ext_modules=[NpuExtension(name=N), Extension('{three}')])"
    )
    assert setup_script.of_setup(text).names == {one, f"{two}_x", three}
    assert setup_script.of_setup(f"setup(name='{one}', ext_modules=[])") is None
    project = f"[build-system]\nbuild-backend = '{one}.api'\n[project]\nname = '{two}'"
    assert setup_script.of_pyproject(project) == ({two}, ("pip", one), ())


@given(NUMBERS)
def test_every_case_is_found(numbers):
    table, wanted = "t = " + str({f"case{n}": 0 for n in numbers}), [str(n) for n in sorted(numbers)]
    branches = "".join(f"if int(sys.argv[1]) == {n}:\n    go()\nel" for n in numbers)
    for text in (
        f"{table}\nt['case' + sys.argv[1]]",
        f"{table}\nt[f'case{{sys.argv[1]}}']",
        f"cases = {dict.fromkeys(numbers)}\ncases[int(sys.argv[1])]",
        f"{branches}se:\n    sys.exit(2)",
        "".join(f"def test_op_case{n}(): pass\n" for n in numbers),
    ):
        assert numbered_cases.arguments(text) == wanted
    assert numbered_cases.arguments(f"{table}\nt[sys.argv[1]]") == [f"case{n}" for n in wanted]
    assert "1000" in numbered_cases.arguments(f"{table}\nt['case1000'] = 1\nt['case' + sys.argv[1]]")


@pytest.mark.parametrize(
    "text",
    [
        "t = {'case1': 0}\nfor n in more:\n    t[f'case{n}'] = 0",
        "t = {'case1': 0}\nt.update(more)",
        "t = {'case1': 0, **more}",
        "cases = load()\ncases[sys.argv[1]]",
        "n = sys.argv[1]\nif n == '3':\n    prepare()\nrun(n)",
        "if sys.argv[1] == '1':\n    small()\nelse:\n    large()",
        "run(sys.argv[1])",
    ],
)
def test_cases_that_the_text_may_not_show_are_not_guessed(text):
    assert numbered_cases.arguments(text) is None


@given(NAMES, st.lists(NAMES, max_size=5))
def test_a_compiler_line_keeps_its_words(name, words):
    text = f"""at=$(python3 -c "import {name}; print({name}.__path__[0])")\nup=$(dirname "$at")
flags="{" ".join(words)}"\nbisheng $flags -I${{up}} -L$ASCEND_HOME_PATH/lib64 \\\n -shared"""
    build = library_script.parse(text, Path("run.sh"))
    assert build.commands == (("bisheng", *words, f"-I{{module_{name}}}/..", "-L{cann}/lib64", "-shared"),)
    assert not build.unknown and library_script.parse(text.replace("-shared", ""), Path("run.sh")) is None


@given(st.text("abc@:/%!", max_size=12), st.sampled_from(["me:{}@host/simple", "{}@host", "host/simple?key={}"]))
def test_no_secret_is_left_in_a_url(text, shape):
    cleaned = pip_text.without_secrets(f"Looking in 'scheme://{shape.format(f'SECRET{text}SECRET')}' now")
    assert "SECRET" not in cleaned and cleaned.endswith(" now")


def test_what_pip_says_and_leaves():
    assert pip_text.versions("torch (2.1)\nAvailable versions: 2.1, 2.0+cpu\n  LATEST: 9") == ["2.1", "2.0+cpu"]
    assert pip_text.complaint("Looking\nERROR: first\nERROR: second") == "ERROR: first"
    names = ["Ml_Dtypes-0.5.dist-info", "numpy-1.24.2-py3.11.egg-info", "numpy", "numpy-2.0.dist-info"]
    assert pip_text.distributions(names) == {"ml-dtypes": "0.5", "numpy": "1.24.2"}


def test_each_known_module_names_a_plain_distribution():
    for name in preset_data("modules")["modules"]:
        assert name.isidentifier() and known_modules.describe(name).distribution.replace("-", "").isalnum()
