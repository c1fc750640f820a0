"""A damaged copy is wrong in every element, whatever the type."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ascrun.verdict import damage


@given(st.binary(min_size=8, max_size=8), st.sampled_from(["f2", "f4", "f8", "i1", "u1", "i2", "i4", "u4", "i8"]))
def test_each_element_is_finite_and_far_from_what_it_was(tmp_path, data, dtype):
    file = tmp_path / "output.bin"
    file.write_bytes(data)
    damage.spoil(file)
    with np.errstate(all="ignore"):
        before, after = (np.frombuffer(it, dtype).astype(np.float64) for it in (data, file.read_bytes()))
        assert np.isfinite(after).all() and not np.isclose(after, before, rtol=0.1, atol=10).any()
