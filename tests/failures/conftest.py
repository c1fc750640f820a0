import pytest

from tests.machine import Machine
from tests.standins import tools


def npu_host(folder):
    machine = Machine(folder)
    tools.install(machine.add_cann())
    machine.add_npus()
    return machine


@pytest.fixture
def npu(tmp_path):
    """A machine with CANN, its tools and two NPUs."""
    return npu_host(tmp_path)


@pytest.fixture(scope="module")
def shared_npu(tmp_path_factory):
    """The same for a whole module, so that its program is compiled once."""
    return npu_host(tmp_path_factory.mktemp("npu"))
