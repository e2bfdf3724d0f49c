"""How fast the games run on this machine, as ratios within one run."""
