"""The platformer solver: a reach that over-estimates, and a search on the real game."""

COMPILED_AS = "the solver"
