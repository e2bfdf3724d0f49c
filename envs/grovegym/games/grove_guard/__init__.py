"""Grove Guard: a tower defense."""
