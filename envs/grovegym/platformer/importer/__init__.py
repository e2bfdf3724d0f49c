"""Turns a map that was made for any game into a level, whatever its format."""
