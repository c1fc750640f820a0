"""What becomes of a test on a machine that lacks something it needs."""

import os

import pytest


def skip_outside_ci(reason):
    """In CI it fails, so that the gap cannot go unnoticed."""
    __tracebackhide__ = True
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
