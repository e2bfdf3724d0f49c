"""The benchmark table: how random, scripted, planning and trained players do on each task."""
