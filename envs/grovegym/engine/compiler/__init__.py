"""The only code that imports Numba.

There are two ways to compile the same kernels. `internals` reaches into Numba for quicker code and
a shorter first start. `plain` keeps to Numba's public and extension APIs. `choice` picks one.
"""
