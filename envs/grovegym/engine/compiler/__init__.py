"""Everything that touches Numba's internals."""
