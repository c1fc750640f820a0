"""Arguments in, rendering and exit codes out."""
