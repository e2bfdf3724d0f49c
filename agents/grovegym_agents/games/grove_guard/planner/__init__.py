"""Grove Guard's planner: simulated annealing over build orders; and the bots that borrow it."""

COMPILED_AS = "the planner"
