"""Training with Stable-Baselines3, and the policies that come of it."""
