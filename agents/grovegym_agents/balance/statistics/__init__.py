"""From the bots' results to conclusions."""
