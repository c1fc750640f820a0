import pytest

from tests.standins.npu_smi import cards


@pytest.fixture
def npu_host(host):
    """A machine with CANN and two free cards."""
    host.add_npus(cards(2))
    return host
