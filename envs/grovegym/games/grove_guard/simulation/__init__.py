"""The kernels that play Grove Guard, and the tables that they read."""
