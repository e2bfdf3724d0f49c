"""The `grovegym` command: one thin module per subcommand."""
