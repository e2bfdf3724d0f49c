"""Episodes as Minari datasets, for offline learning. It needs the `datasets` extra."""
