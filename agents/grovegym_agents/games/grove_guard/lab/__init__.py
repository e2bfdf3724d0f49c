"""Grove Guard in the lab."""
