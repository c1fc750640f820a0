"""The data model, errors, events, locks, and the one module that starts processes."""
