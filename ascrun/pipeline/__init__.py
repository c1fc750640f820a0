"""One case from plan to verdict."""
