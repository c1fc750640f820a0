"""Properties of the reader of a CCE project's run.sh."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from ascrun.project import cce_script
from ascrun.project.readme import Readme

PRODUCTS = ["Ascend910B", "Ascend910B1", "Ascend310P1", "Ascend310B1"]
PIECES = ["if ", "elif ", "else", "fi", "case ", "esac", ")", ";", "\n", "C=", "$C", "$1", '"', "cmake -DC=", "Ai", "#"]


def parse(text):
    return cce_script.parse(text, Path("run.sh"), Readme())


@given(
    st.dictionaries(st.sampled_from(PRODUCTS), st.sampled_from(["AiCore", "VectorCore"]), min_size=1),
    st.sampled_from(["\n  ", " "]),
    st.booleans(),
)
def test_each_product_gets_the_value_of_its_own_branch(cores, gap, uses_case):
    if uses_case:
        choice = "case $P in\n" + "".join(f"{name}){gap}CORE={core};;\n" for name, core in cores.items()) + "esac"
    else:
        choice = (
            "el".join(f'if [ ${{P}}x = "{name}x" ]; then{gap}CORE="{core}"\n' for name, core in cores.items()) + "fi"
        )
    script = parse(f"# CORE=Old\n{choice}\ncmake -DTYPE=${{CORE}} ..")
    assert {name: script.value("TYPE", name) for name in PRODUCTS} == {name: cores.get(name) for name in PRODUCTS}


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_gives_a_value_that_the_shell_would_still_expand(text):
    script = parse(f"{text}\ncmake -DC=$C")
    assert not {"$", '"', " "} & set(f"{script.value('C', 'Ascend910B1')}{script.stated('C')[0]}")
