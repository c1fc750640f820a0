"""What the results of an operator and its callers say beside the verdict."""

import json

import pytest

from tests.cli.test_deploy import KERNEL, equip, verdict
from tests.standins.operators import TENSOR, caller, definition, host_code, kernel

HOST = "AddCustom/op_host/add_custom.cpp"
DEFINED = """#ifdef REAL_HEADERS
class AddCustom : public OpDef {
    explicit AddCustom(const char* name) : OpDef(name) {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT});
        this->Output("z")
            .DataType({ge::DT_FLOAT16, ge::DT_FLOAT});  // this->Input("old");
        this->Attr("axis").AttrType(REQUIRED).Int();
    }
};
#endif
"""
AXIS = {"name": "axis", "type": "int"}


def test_a_caller_names_its_package_and_says_when_the_sources_are_newer(bare):
    folder = equip(bare)
    deployed = bare("deploy", folder).cases[0]["package"]
    (folder / KERNEL).touch()
    case = bare("run", folder / "Caller").case
    assert case["package"]["installed"] == deployed["installed"] and case["warnings"] == []
    (folder / KERNEL).write_text(kernel(3))
    reply = bare("run", folder / "Caller")
    assert "newer than its deployed package" in reply.case["warnings"][0] and deployed["vendor"] in reply.err


@pytest.mark.parametrize("verb", ["deploy", "run"])
def test_a_define_reaches_the_callers(bare, verb):
    files = caller()
    files["Caller/CMakeLists.txt"] += "add_definitions(-DEXTRA=0${EXTRA})"
    files["Caller/main.cpp"] = files["Caller/main.cpp"].replace("% 2", "% 2 + EXTRA")
    folder = equip(bare, files=files)
    assert verdict(bare(verb, folder)) == ("passed", 0)
    assert verdict(bare(verb, folder, "-D", "EXTRA=1")) == ("failed", 1)


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({}, None),
        ({"input_desc": [TENSOR, {**TENSOR, "name": "y"}]}, "the inputs are x, y in the JSON, and x in the code"),
        ({"input_desc": [{**TENSOR, "type": ["fp16", "int8"]}]}, "x is float16, int8 in the JSON, and float, float16"),
        ({"input_desc": [{**TENSOR, "param_type": "optional"}]}, "x is optional in the JSON, and required"),
        ({"attr": []}, "the attributes are none in the JSON, and axis"),
        ({"attr": [{**AXIS, "type": "list_int"}]}, "axis is listint in the JSON, and int"),
    ],
)
def test_a_json_that_disagrees_with_the_host_code_is_reported(bare, changes, told):
    files = {"AddCustom.json": json.dumps([definition(**{"attr": [AXIS], **changes})]), HOST: DEFINED + host_code()}
    warnings = bare("build", equip(bare, files=files)).case["warnings"]
    assert [told in text for text in warnings] == [True] * bool(told)
