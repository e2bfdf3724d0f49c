"""Levels and rules that differ from env to env, and from episode to episode."""

COMPILED_AS = "the choice of levels and rules"
