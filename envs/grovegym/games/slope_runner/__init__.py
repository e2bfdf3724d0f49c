"""Slope Runner: a platformer with 45° slopes, walls, ceilings and holes."""
