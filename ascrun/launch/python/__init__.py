"""The Python that runs a project's scripts."""
