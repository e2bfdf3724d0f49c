"""One module for each `grovegym balance` command."""
