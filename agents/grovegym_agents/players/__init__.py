"""What many agents build on: graded bots, users' own code, and following an env's level."""
