"""Stable-Baselines3's PPO on a CPU, without the Python for each env and without autograd.

`ppo` is the algorithm, `rollout` plays, and `networks` and `board` have each layer's two passes.
All that is not a matrix product is a compiled loop in `kernels`.
"""
