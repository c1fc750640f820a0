"""Many cases: select, schedule, retry and record."""
