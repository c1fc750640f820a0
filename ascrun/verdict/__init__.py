"""Judging a run by its logs and files. Nothing here starts a process."""
