"""Run folders, verdicts and comparison."""
