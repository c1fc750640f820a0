"""Build, run and check Ascend C operators."""
