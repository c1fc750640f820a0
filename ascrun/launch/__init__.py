"""Starting scripts and programs in a run folder."""
