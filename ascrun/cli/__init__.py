"""Arguments in, rendering and exit codes out."""

import gc

# Here, before typer loads: most commands are short, and the collector's passes over their imports take a tenth of that.
gc.set_threshold(100_000)
