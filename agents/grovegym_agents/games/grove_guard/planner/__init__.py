"""Grove Guard's planner: simulated annealing over build orders."""
