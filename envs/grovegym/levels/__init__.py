"""Levels and rules that differ from env to env, and from episode to episode."""
