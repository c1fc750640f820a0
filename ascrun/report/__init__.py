"""Reports, as functions of stored runs."""
