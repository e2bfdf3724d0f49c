"""The kernels that draw Grove Guard."""
