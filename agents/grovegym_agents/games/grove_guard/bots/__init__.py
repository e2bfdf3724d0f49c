"""Grove Guard's scripted players, and its bots of graded skill."""

COMPILED_AS = "the bots"
