"""Stable-Baselines3's PPO on a CPU, without the Python for each env and without autograd.

`ppo` is the algorithm, and `support` says when it leaves the work to Stable-Baselines3. `shard` is
one core's part, and `worker_pool` runs the shards. `networks` and `board` list the ops of a forward
and a backward pass. An op is a matrix product from `products`, or a loop from `kernels`.
"""

COMPILED_AS = "the trainer"
