"""One case from start to verdict."""
