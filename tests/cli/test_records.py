"""The API's cases and results behave as any frozen dataclass does."""

import dataclasses
import inspect
import pickle

import pytest

import ascrun
from tests.machine import CHECKOUT


@pytest.fixture
def case():
    return ascrun.plan(CHECKOUT / "examples/add", cann="bundled", mode="cpu")[0]


def test_they_compare_by_value_and_cannot_be_changed(case):
    result = ascrun.Result(case, ascrun.Status.PLANNED)
    assert pickle.loads(pickle.dumps(result)) == result != dataclasses.replace(result, reason="other")
    assert result != dataclasses.astuple(result) and dataclasses.asdict(result)["case"]["chip"]["arch"] == case.arch
    assert len({case.chip, dataclasses.replace(case.chip), dataclasses.replace(case.chip, soc="other")}) == 2
    assert list(inspect.signature(ascrun.Result).parameters)[:3] == ["case", "status", "reason"]
    with pytest.raises(dataclasses.FrozenInstanceError):
        case.mode = "sim"


def test_they_print_as_the_standard_ones_do(case):
    names = [field.name for field in dataclasses.fields(case)]
    standard = dataclasses.make_dataclass("Case", names)
    assert repr(case) == repr(standard(*(getattr(case, name) for name in names)))
