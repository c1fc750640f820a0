"""Properties of the parsers for a project's own files."""

import contextlib
import shlex
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascrun.core.errors import UsageError
from ascrun.core.recipe import Kind, Recipe
from ascrun.project import (
    compile_line,
    config,
    config_writer,
    data_types,
    readme,
    schema,
    scripts,
    shell,
    sources,
    support,
)
from ascrun.project.cmake import syntax
from ascrun.project.cmake.model import Reader
from ascrun.project.values import Invalid
from tests.machine import CHECKOUT, write_tree

FILE = Path("file")
CMAKE_WORDS = [
    "set", "if", "elseif", "else", "endif", "foreach", "endforeach", "function", "endfunction", "macro", "endmacro",
    "list", "string", "file", "include", "install", "add_executable", "add_subdirectory", "set_property", "option",
    "return", "break", "get_filename_component", "set_target_properties", "f",
]  # fmt: skip
CMAKE_ARGUMENTS = [
    "A", "f", "${A}", "${${A}}", "$ENV{A}", "${", "}", '"x;y"', '""', "[[x]]", "1", "NOT", "AND", "(", ")", "MATCHES",
    "^(", "EQUAL", "IN_LIST", "DEFINED", "CACHE", "FORCE", "RANGE", "IN", "LISTS", "APPEND", "FIND", "REPLACE",
    "REGEX", "GLOB", "RELATIVE", "DESTINATION", "PARENT_SCOPE", "OUTPUT_NAME", ".", "\\", "#",
]  # fmt: skip


def soup(pieces, separator=""):
    return st.lists(st.sampled_from(pieces), max_size=25).map(separator.join)


@given(
    st.lists(st.text('ab ()#;[]="$\\\n', max_size=8), max_size=5), st.sampled_from([" ", "\n", " # c)\n", " #[[ ) ]] "])
)
def test_cmake_arguments_read_back(values, separator):
    quoted = [value.replace("\\", "\\\\").replace('"', '\\"') for value in values]
    text = "Call (" + separator.join(f'"{value}"' for value in quoted) + ")\nnext()"
    first, second = syntax.calls(text)
    assert (first.name, [word.text for word in first.words]) == ("call", quoted)
    assert second.line == text.count("\n") + 1


@given(st.lists(st.tuples(st.sampled_from(CMAKE_WORDS), soup(CMAKE_ARGUMENTS, " ")), max_size=12))
def test_any_cmake_text_is_read_or_refused(tmp_path, calls):
    (tmp_path / "CMakeLists.txt").write_text("\n".join(f"{name}({arguments})" for name, arguments in calls))
    with contextlib.suppress(UsageError):
        assert tmp_path in Reader().tree(tmp_path, {"A": "1;2"})


def test_conditions_agree_with_real_cmake(tmp_path):
    random = Random(7)
    atoms = [
        "N EQUAL 2",
        "N LESS 3",
        "N GREATER_EQUAL 10",
        'S STREQUAL "dav-2201"',
        '"${S}" STREQUAL ""',
        "S EQUAL 1",
        "N IN_LIST L",
        "U EQUAL 0",
        "U STREQUAL U",
        '"7" IN_LIST L',
        'N MATCHES "^([1-9]|1[0-4])$"',
        "DEFINED N",
        "DEFINED U",
        "U",
        "S",
        "OFF",
    ]

    def condition(depth):
        parts = [
            random.choice(["", "NOT "])
            + (f"({condition(depth - 1)})" if depth and random.random() < 0.3 else random.choice(atoms))
            for _ in range(random.randint(1, 4))
        ]
        return parts[0] + "".join(f" {random.choice(['AND', 'OR'])} {part}" for part in parts[1:])

    lines = [f"if({condition(2)})\nmessage(SEND_ERROR {number})\nendif()" for number in range(400)]
    text = "cmake_minimum_required(VERSION 3.16)\nset(N 2)\nset(S dav-2201)\nset(L 1 2)\n" + "\n".join(lines)
    (tmp_path / "CMakeLists.txt").write_text(text)
    real = subprocess.run(
        [Path(sys.executable).parent / "cmake", "-P", "CMakeLists.txt"], cwd=tmp_path, capture_output=True, text=True
    )
    stopped = {
        int(line.split(":")[1].split()[0]) for line in real.stderr.splitlines() if line.startswith("CMake Error at")
    }
    assert 100 < len(stopped) < 300
    assert {origin.line for origin in Reader().tree(tmp_path, {})[tmp_path].fatal} == stopped


@given(
    st.lists(st.text("ab -=;|&#>$'\"算", min_size=1, max_size=6), max_size=4),
    st.sampled_from(["", ";", " # note", " 2>&1 | tee log"]),
)
def test_shell_words_read_back(words, ending):
    command, *_ = shell.commands([(3, "X=1 ./demo \\"), (4, shlex.join(words) + ending)], FILE, 0, {})
    assert (command.words, command.variables, command.origin.line) == (("./demo", *words), {"X": "1"}, 3)


@given(
    soup(
        [
            "```",
            "bash",
            "cpp",
            "\n",
            "|",
            "# ",
            "支持的产品",
            "- ",
            "Atlas A2",
            ">= CANN 9.",
            "./demo ",
            "\\",
            "'",
            "不支持",
        ]
    )
)
def test_a_readme_yields_only_what_it_holds(text):
    found = readme.parse(text, FILE)
    assert set(found.products) <= ({"dav-2201"} if "A2" in text else set())
    assert "```" in text or not found.commands


@given(
    st.integers(0, 20),
    st.integers(1, 20),
    st.sampled_from(["-", "~", " to ", "至"]),
    st.sampled_from(["Scene ({})", "场景{}，dav-3510"]),
)
def test_a_range_in_prose(low, length, dash, sentence):
    assert support.numbers_in(sentence.format(f"{low}{dash}{low + length}")) == tuple(
        map(str, range(low, low + length + 1))
    )


@given(
    st.lists(
        st.tuples(st.sampled_from(["code", "raw", "line", "block", "disabled"]), st.text("ab/* !'", min_size=1)),
        max_size=6,
    )
)
def test_only_live_strings_of_a_source_count(parts):
    forms = {
        "code": "f('\"', 1'000, \"{}\");",
        "raw": 'f(R"x({})x");',
        "line": '// "{}"',
        "block": '/* "{}"\n*/',
        "disabled": '#if 0\n#ifdef A\n#endif\nf("{}");\n#else\n#endif',
    }
    text = "\n".join(
        forms[kind].format(value.replace("*/", "") if kind == "block" else value)
        for kind, value in parts
        if "**" not in value
    )
    expected = [value for kind, value in parts if kind in ("code", "raw") and "**" not in value]
    assert list(sources.parse(text, FILE).strings) == expected


@given(
    soup(
        [
            "import a",
            "\n",
            "    ",
            "def f():",
            "'text'",
            "sys.argv[2]",
            "p.add_argument(",
            "'-x'",
            ")",
            ",",
            "choices=range(3)",
            "\0",
        ]
    )
)
def test_any_script_is_read(text):
    script = scripts.parse(text, FILE)
    assert set(script.imports) <= {
        name for name in script.imports if f"import {name}" in text
    } and script.argv_count in (0, 2)


@pytest.mark.parametrize(
    ("generator", "verifier", "expected"),
    [
        ("x = a.astype(np.int32)\ng = x.astype(np.float16)\ng.reshape(-1).tofile('output/golden.bin')", "", "float16"),
        ("kind = np.float32\ng.astype(kind).tofile('golden.bin')", "", "float32"),
        ("kind = np.float32\nif s: kind = np.int32\ng.astype(kind).tofile('golden.bin')", "", None),
        ("x = np.ones(3, np.float32)\nf(x).tofile('golden.bin')", "", "float32"),
        ("x = np.ones(3, np.float32); y = np.float16", "np.fromfile(a, dtype=np.float16)", "float16"),
        ("x = np.ones(3, np.float32); y = np.uint8", "", None),
        ("x = np.ones(3, np.float32)", "np.fromfile(a, dtype=np.uint8)", "uint8"),
    ],
)
def test_a_type_is_taken_only_when_the_scripts_leave_no_doubt(tmp_path, generator, verifier, expected):
    (tmp_path / "generator").write_text(generator)
    (tmp_path / "verifier").write_text(verifier)
    assert data_types.ScriptTypes([tmp_path / "generator"], [tmp_path / "verifier"]).of_file("golden.bin") == expected


KEYS = st.sampled_from([*schema.FILE, *schema.PROJECT, *schema.COMMANDS, *schema.COMPARE, "reason", "socs", "run"])
VALUES = st.recursive(
    st.one_of(st.booleans(), st.integers(), st.floats(), st.sampled_from(["", "cpu", "2201", "a'b", "8x"])),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(st.dictionaries(KEYS, VALUES, min_size=1, max_size=2))
def test_any_config_is_accepted_or_refused_by_its_key(document):
    try:
        assert schema.checked(document).keys() == document.keys()
    except Invalid as error:
        assert error.key[0] in document


@given(
    st.lists(
        st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\n"), max_size=8), min_size=1, max_size=4
    )
)
def test_a_written_config_reads_back(words):
    recipe = Recipe(
        FILE, FILE, Kind.CMAKE, FILE, data=(tuple(words),), run=tuple(words), defines={"A": words[0] or "x"}
    )
    values = config.parse(config_writer.render(recipe), FILE).values
    assert (values["commands"], values["defines"]) == ({"data": recipe.data, "run": recipe.run}, recipe.defines)


HARMLESS = ['"""Text."""', "import os", "import os.path, sys as s", "from pathlib import Path", "# import torch"]
WITH_EFFECTS = ["import torch", "import os, helper", "from . import os", "x = 1", "print()", "if 1:\n    import os"]
NUMPY = ["import numpy", "import numpy as np", "import os, numpy.linalg, torch", "from numpy.random import rand"]


@given(st.lists(st.sampled_from(HARMLESS + WITH_EFFECTS + NUMPY), max_size=6))
def test_a_script_begins_with_numpy_only_if_nothing_with_effects_comes_first(lines):
    first = next((line for line in lines if line not in HARMLESS), None)
    assert scripts.parse("\n".join(lines), FILE).begins_with_numpy == (first in NUMPY)


@pytest.mark.parametrize(
    ("line", "prepends"),
    [
        ("def f():\n    sys.path.insert(0, 'x')", True),
        ("sys.path = ['x'] + sys.path", True),
        ("path[:0] = ['x']", True),
        ("sys.path.append('x'); os.path.join('x'); rows.insert(0, 1); self.path = sys.path[0]", False),
    ],
)
def test_a_folder_that_is_put_first_on_the_module_path_is_seen(line, prepends):
    assert scripts.parse(line, FILE).prepends_to_path == prepends


@pytest.mark.parametrize("change", ["sys.path.append(a)", "if a not in sys.path:\n    sys.path.insert(0, a)"])
def test_what_is_imported_after_a_change_of_the_module_path_need_not_be_installed(change):
    assert list(scripts.parse(f"import torch\n{change}\nimport own", FILE).imports) == ["torch"]


@given(st.lists(st.text("ab1", min_size=1, max_size=3), min_size=1, max_size=5), st.sampled_from(["; ", "\n"]))
def test_a_loop_and_a_function_give_each_call_in_order(values, end):
    text = f"one() {{ ./demo $1{end}}}\nALL=({' '.join(values)})\n"
    text += f'for v in "${{ALL[@]}}"{end}do one "$v"{end}done\nfor v in {" ".join(values)}{end}do ./demo $v{end}done'
    found = shell.commands(list(enumerate(text.split("\n"))), FILE, 0, {})
    assert [shell.expand(command.words[1], command.variables) for command in found] == values * 2


SHELL_PIECES = [
    "for x in 1 2", "for", "do", "done", "if", "then", "fi", "case", "a)", "f()", "function f", "{", "}", "f", "f $1",
    "while", "<<E", "E", "python -c '", '"', "X=$X$X", "timeout", "(", ")", "$(", "`", "\\", "\n", "\n", ";", "./demo",
]  # fmt: skip


@given(soup(SHELL_PIECES, " "))
def test_any_shell_text_is_read_to_its_end(text):
    assert all(command.words for command in shell.commands(list(enumerate(text.split("\n"))), FILE, 0, {}))


TESTS = st.one_of(
    st.builds(
        '[ "${}" {} "{}" ]'.format, st.sampled_from("AB"), st.sampled_from(["=", "!=", "-eq", "-lt"]), st.integers(0, 2)
    ),
    st.builds('[[ {} "${{{}:-}}" ]]'.format, st.sampled_from(["-n", "-z"]), st.sampled_from("ABC")),
)
CONDITIONS = st.builds(str.join, st.sampled_from([" && ", " || "]), st.lists(TESTS, min_size=1, max_size=3))
ACTIONS = st.sampled_from(
    [
        *("A=1", "B=2", "A=0", "A=$B", "B=$(( (A + 5) % 3 ))", ": ${C:=1}", "step $A", "step $B", "A=2 step 7"),
        *("cd $HERE/a", "cd ${HERE}", "(cd $HERE/b; A=2; step $A)", "case $A in 0|2) B=0;; *) step $B;; esac"),
    ]
)
SCRIPTS = st.recursive(
    ACTIONS | st.builds("{} && {}".format, TESTS, st.sampled_from(["A=2", "step $B"])),
    lambda inner: (
        st.builds("{}\n{}".format, inner, inner)
        | st.builds(
            "if {}; then\n{}\nelif {}\nthen\n{}\nelse\n{}\nfi".format, CONDITIONS, inner, CONDITIONS, inner, inner
        )
    ),
    max_leaves=8,
)


@given(SCRIPTS)
def test_a_script_with_known_values_takes_the_steps_that_bash_takes(tmp_path_factory, text):
    folder = write_tree(tmp_path_factory.mktemp("script"), {"a/keep": "", "b/keep": ""})
    (folder / "run.sh").write_text(f'HERE=$(cd "$(dirname "$0")" && pwd)\nA=0; B=1\n{text}\nstep $A\n')
    echo = f'step() {{ echo "$1 $(realpath --relative-to={folder} .)"; }}; export -f step; bash ./run.sh'
    taken = subprocess.run(["bash", "-c", echo], cwd=folder, capture_output=True, text=True, check=True).stdout
    read = (it for it in shell.script(folder / "run.sh", folder) if not it.is_opt_in)
    assert [f"{shell.expand(it.words[1], it.variables)} {it.folder}" for it in read] == taken.splitlines()


@given(
    st.lists(st.sampled_from(["-I", "-D", "-l"]).flatmap(lambda it: st.tuples(st.just(it), st.sampled_from(["", " "]))))
)
def test_a_compilers_options_are_read_with_or_without_a_space(options):
    line = " ".join(
        ["g++", *(f"{name}{space}parsers" for name, space in options), "-o out/demo -I$HOME/x", "conftest.py"]
    )
    (command,) = shell.commands([(1, line)], FILE, 0, {})
    read = compile_line.parse(command, CHECKOUT / "tests")
    counts = [sum(name == wanted for name, _ in options) for wanted in ("-I", "-D", "-l")]
    assert [*map(len, (read.include_dirs, read.macros, read.libraries)), read.output] == [*counts, "demo"]
