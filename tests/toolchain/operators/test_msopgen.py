"""msopgen, and the parsers behind it and behind the build."""

import contextlib
import os

import pytest
from ascrun_ops import OperatorError, definition, names, rules, starters
from ascrun_ops.msopgen import compute_units
from hypothesis import given, settings
from hypothesis import strategies as st

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def tensor(name, **changes):
    return {"name": name, "type": ["fp16", "int32"], "format": ["ND"], **changes}


def operator(name="MyOp", **changes):
    return {"op": name, "input_desc": [tensor("x")], "output_desc": [tensor("y")], **changes}


def attribute(kind, default):
    return {"name": f"a_{kind}", "type": kind, "param_type": "optional", "default_value": default}


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("AI_CORE-ASCEND910B4-1", ["ascend910b"]),
        ("ai_core-Ascend910B", ["ascend910"]),
        ("ai_core-Ascend910_9391,ai_core-Ascend910_93", ["ascend910_93"]),
        ("ai_core-Ascend950PR,ai_core-Ascend950,ai_core-Ascend310P3", ["ascend950", "ascend310p"]),
    ],
)
def test_a_soc_gives_its_compute_unit(text, units):
    assert compute_units(text) == units


@pytest.mark.parametrize(
    ("name", "file"), [("ReduceSumCustom", "reduce_sum_custom"), ("ABCDef", "abc_def"), ("Conv2DBack", "conv2_d_back")]
)
def test_files_are_named_after_the_operator(name, file):
    assert names.file_name(name) == file


@pytest.mark.parametrize(
    ("document", "options", "exit_code"),
    [
        (operator(), ["-c", "aicore-Ascend910B1"], 14),
        (operator(), ["-c", "ai_core-Ascend999"], 14),
        (operator(), ["-lan", "py"], 237),
        (operator(), ["-f", "jax"], 11),
        (operator(), ["-m", "2"], 15),
        (operator(), ["-m", "1"], 103),
        (operator(), ["-i", "absent.json"], 101),
        (operator(), ["-op", "Other"], 18),
        ([operator(), operator("Other")], [], 18),
        (operator("3Add"), [], 17),
        (operator(input_desc=[tensor("workspace")]), [], 17),
        (operator(input_desc=[tensor("x", format=["nd"])]), [], 17),
        (operator(input_desc=[{"name": "x"}]), [], 17),
        (operator(input_desc=[tensor("x", format=["ND"] * 3)]), [], 112),
        (operator(input_desc=[tensor("x", type=["fp16"])]), [], 114),
        (operator(output_desc=[]), [], 112),
        (operator(attr=[attribute("int", "many")]), [], 112),
    ],
)
def test_a_mistake_has_its_exit_code_and_writes_nothing(project, document, options, exit_code):
    done = project.generate(*options, definition=document)
    assert (done.returncode, done.stderr[:17]) == (exit_code, "[bundled] error: ")
    assert not project.source.exists()


@pytest.mark.parametrize("text", [b"[{", b"\xff", b"[" * 100_000])
def test_a_file_that_is_not_json_is_refused(project, text):
    (project.folder / "bad.json").write_bytes(text)
    assert project.generate(definition=project.folder / "bad.json").returncode == 109


def test_a_project_takes_a_second_operator_and_never_loses_work(project):
    defaults = {
        "bool": "true",
        "int": -3,
        "float": "1e-3",
        "string": 'a"\\\n中',
        "list_int": "{1, 2}",
        "list_float": [1],
    }
    second = operator("InPlace", output_desc=[tensor("x")], attr=[attribute(*each) for each in defaults.items()])
    assert project.generate("-op", "MyOp", definition=[operator(), second], layout="8").returncode == 0
    kernel = project.source / "op_kernel/my_op.cpp"
    kernel.write_text("my work")
    assert project.generate(definition=operator()).returncode == 108
    assert project.generate("-m", "1", definition=operator()).returncode == 108
    assert kernel.read_text() == "my work"

    assert project.generate("-m", "1", definition=second, soc="Ascend950").returncode == 0
    assert project.preset()["ASCEND_COMPUTE_UNIT"] == "ascend910b;ascend950"
    assert (project.source / "op_host/in_place_tiling.h").is_file()
    assert "(GM_ADDR x, GM_ADDR x_ref, GM_ADDR workspace" in (project.source / "op_kernel/in_place.cpp").read_text()
    done = project.configure()
    assert done.returncode == 0, done.stderr
    header = (project.build / "autogen/aclnn_in_place.h").read_text()
    assert "    aclTensor * /* xRef */,\n    bool /* aBool */,\n    int64_t /* aInt */,\n    double" in header


WORDS = ["op", "name", "type", "format", "param_type", "default_value", "optional", "ND", "fp16", "list_int", "string"]
ATOMS = (
    st.sampled_from([*WORDS, None, True, 2**70, float("nan"), "\ud800", "{1}"]) | st.integers() | st.text(max_size=4)
)
VALUES = st.recursive(
    ATOMS, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(WORDS), inner), max_leaves=4
)


@seeded
@given(st.data())
def test_any_value_anywhere_in_a_definition_is_taken_or_refused_in_words(data):
    kind = data.draw(st.sampled_from(["bool", "int", "float", "string", "list_int"]))
    document = operator(attr=[attribute(kind, None)])
    place = data.draw(st.sampled_from([document, document["input_desc"][0], document["attr"][0]]))
    place[data.draw(st.sampled_from(sorted(place)))] = data.draw(VALUES)
    with contextlib.suppress(OperatorError):
        parsed = definition.parse(document, None, ["ascend910b"])
        assert {len(side) for each in parsed.tensors for side in (each.types, each.formats)} == {2}
        assert all(text.isascii() and "None" not in text for text in starters.files(parsed, "9").values())


@seeded
@given(st.lists(st.from_regex(r"[A-Z][a-z0-9]+", fullmatch=True).filter(lambda word: word[1].isalpha()), min_size=1))
def test_each_capitalised_word_becomes_a_part_of_the_file_name(words):
    assert names.file_name("".join(words)).split("_") == [word.lower() for word in words]


@seeded
@given(st.lists(st.sampled_from(sorted(names.unit_of_soc())), min_size=1), st.sampled_from([str.lower, str.upper]))
def test_every_soc_of_the_table_is_known_in_any_case(socs, case):
    units = compute_units(case(",".join(f"ai_core-{soc}" for soc in socs)))
    assert sorted(units) == sorted({names.unit_of_soc()[soc] for soc in socs})


PATHS = st.from_regex(r"/[a-z中]+( [a-z-]*[a-z])?", fullmatch=True).filter(lambda path: " -" not in path)
OPTIONS = st.lists(st.sampled_from([["-g"], ["-DA=1"]]) | PATHS.map(lambda path: ["-I", path]), max_size=4)


@seeded
@given(for_all=OPTIONS, own=OPTIONS, quoted=st.booleans())
def test_compile_options_come_back_for_their_operator_and_unit(tmp_path_factory, for_all, own, quoted):
    folder = tmp_path_factory.getbasetemp() / f"rules-{os.getpid()}"
    folder.mkdir(exist_ok=True)
    path = folder / rules.OPTIONS_FILE
    path.write_bytes(b"")
    for_all, own = ([word for option in options for word in option] for options in (for_all, own))
    rules.append(path, "Add", ["ascend950", "Ascend910B"], [" ".join(own)] if quoted else own)
    rules.append(path, "Add", ["ascend910_93"], ["-DOTHER_UNIT"])
    rules.append(path, "AddMore", [], ["-DOTHER_OPERATOR"])
    rules.append(path, "ALL", [], for_all)
    assert rules.compile_options(folder, "Add", "ascend910b") == for_all + own
