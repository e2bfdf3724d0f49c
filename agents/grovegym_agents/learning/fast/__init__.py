"""Stable-Baselines3's PPO on a CPU, without the Python for each env and without autograd.

`ppo` is the algorithm, and `shard` is one core's part of it. `networks` and `board` list the steps
of each network's two passes. A step is a matrix product from `products`, or a loop from `kernels`.
"""
