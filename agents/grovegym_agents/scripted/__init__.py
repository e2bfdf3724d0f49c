"""Players that follow rules of thumb, one module per game."""
